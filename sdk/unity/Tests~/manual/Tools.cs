// Samples in docs/guides/unity.md, here so that they are compiled.
using System;
using System.IO;
using System.Threading;
using System.Threading.Tasks;
using Instep;

public static class RaceTools
{
    public static byte[] Test()
    {
        Determinism.Check<Race, Keys>(Race.Info, () => new Race());

        var match = new LocalMatch<Race, Keys>(Race.Info, () => new Race());
        match.Join(0);
        match.JoinBot(1);
        while (match.Step(new Keys { Jump = true })) { }
        byte[] winner = match.Result;
        return winner;
    }

    public static void Inspect(string replayPath, string bundlePath)
    {
        var replay = new Replay<Race, Keys>(Race.Info, File.ReadAllBytes(replayPath), () => new Race());
        Console.WriteLine(replay.Verify());
        replay.Seek(600);
        while (replay.Step()) Console.WriteLine(replay.State.Cars[0].Pos);

        Console.WriteLine(new DesyncBundle<Race, Keys>(Race.Info, File.ReadAllBytes(bundlePath), () => new Race()));
    }

    public static async Task Judge(string url, string token)
    {
        var referee = new Referee<Race, Keys>(Race.Info, url, token, () => new Race()) { Log = Console.WriteLine };
        await referee.RunAsync();
    }
}

public abstract class SignedInBehaviour : MatchBehaviour<FrameClient<Race, Keys>, Keys>
{
    protected abstract Task<string> SignIn(CancellationToken cancel);

    protected override async Task<Ticket> GetTicket(JoinRequest request, CancellationToken cancel)
    {
        request.Token = await SignIn(cancel);
        return await base.GetTicket(request, cancel);
    }
}
