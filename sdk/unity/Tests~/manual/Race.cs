// A sample in docs/guides/unity.md, here so that it is compiled.
using Instep;

public struct Keys : IInput
{
    public int Move;
    public bool Jump;

    public void Describe(InputCoder c)
    {
        Move = c.Int(Move, -1, 1);
        Jump = c.Bool(Jump, press: 1);
    }
}

public struct Car : IDescribed
{
    public Vec2 Pos;
    public int Jumps;

    public void Describe(StateCoder c)
    {
        c.Field("Pos", ref Pos);
        c.Field("Jumps", ref Jumps, FieldTag.Snap);
    }
}

public sealed class Race : Game<Keys>
{
    public static readonly GameInfo Info = GameInfo.For(new Race(), "race", version: "1", seats: 2, tickRate: 30);

    public Car[] Cars;

    public override void Describe(StateCoder c) => c.Field("Cars", ref Cars);

    public override void Init(Setup setup) => Cars = new Car[setup.Seats];

    public override void Step(Frame<Keys> frame)
    {
        for (int seat = 0; seat < Cars.Length; seat++)
        {
            Keys keys = frame.Inputs[seat];
            if (keys.Jump) Cars[seat].Jumps++;
            Cars[seat].Pos.X += keys.Jump ? 2 : Fixed.Ratio(keys.Move, 10);
            if (Cars[seat].Pos.X > 50) frame.End(new[] { (byte)seat });
        }
    }
}
