using Instep;

namespace Awkward
{
    /// <summary>Rules in C# for a state that gen csharp wrote.</summary>
    public sealed partial class World : IGame<Choices>
    {
        public void Init(Setup setup) => (Dice, Posts[0].Home) = (new Rand(setup.Seed), 5);

        public void Step(Frame<Choices> frame)
        {
            Crowd.Remove(Crowd.Add(default) - 10);
            foreach (Choices choices in frame.Inputs) Trail.Add(Dice.NextFixed() * choices.Cast.Words.Utf8.Length);
        }
    }
}
