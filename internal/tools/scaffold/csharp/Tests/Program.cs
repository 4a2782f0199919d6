using System;
using Instep;
using TagGame;

/// <summary>With no arguments it runs the tests. They are plain methods, so they also fit NUnit, xUnit or Unity's test runner.</summary>
static class Program
{
    static int Main(string[] args)
    {
        if (args.Length > 0) return GameCommands.Run<Rules, Controls>(args, Rules.Info, () => new Rules());
        int status = 0;
        foreach (Action test in new Action[] { TheRulesAreDeterministic, ATouchPassesItOn, BotsFinishAMatch })
        {
            try
            {
                test();
                Console.WriteLine($"ok    {test.Method.Name}");
            }
            catch (Exception e)
            {
                Console.WriteLine($"FAIL  {test.Method.Name}: {e.Message}");
                status = 1;
            }
        }
        return status;
    }

    static void TheRulesAreDeterministic() => Determinism.Check<Rules, Controls>(Rules.Info, () => new Rules());

    static void ATouchPassesItOn()
    {
        var match = new LocalMatch<Rules, Controls>(Rules.Info, () => new Rules());
        match.Join(0);
        match.Join(1);
        match.Step();
        (match.State.It, match.State.Truce) = (0, 0);
        (match.State.Runners[0].Pos, match.State.Runners[1].Pos) = (new Vec2(0, 0), new Vec2(2, 0));
        for (int tick = 0; tick < 5; tick++) match.Step(new Controls { X = 1 });
        Require(match.State.It == 1 && match.Events.Length == 1, "seat 1 has just been tagged");
    }

    static void BotsFinishAMatch()
    {
        var match = new LocalMatch<Rules, Controls>(Rules.Info, () => new Rules());
        for (int seat = 0; seat < Rules.Seats; seat++) match.JoinBot(seat);
        int tags = 0;
        while (match.Step()) tags += match.Events.Length;
        Require(match.Tick == Rules.Length && tags > 0, "the match runs its length, and somebody is tagged");
    }

    static void Require(bool condition, string claim)
    {
        if (!condition) throw new Exception($"It is not true that {claim}.");
    }
}
