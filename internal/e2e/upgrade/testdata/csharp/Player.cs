using System;
using System.Linq;
using System.Threading;
using CoinsSample;
using Instep;

/// <summary>
/// The C# twin of the Go player, with the same arguments and output. It plays the arena in matches whose
/// names contain "statesync", and Coins in the others.
/// </summary>
static class Player
{
    static void Main(string[] args)
    {
        foreach (string[] at in args.Skip(1).Chunk(2)) new Thread(() => Join(args[0], at[0], at[1])).Start();
    }

    static void Join(string name, string url, string match)
    {
        Ticket TicketFor(GameInfo game) => Ticket.JoinAsync(url, game, new JoinRequest { Match = match, Player = name }).Result;
        if (match.Contains("statesync"))
        {
            var client = new StateClient<Arena.State, Arena.Input>(Arena.Game.Info, TicketFor(Arena.Game.Info));
            client.Predict(Arena.Shapes.Ship, Arena.Flight.Find, Arena.Flight.Step);
            Play(match, client, frame => new Arena.Input { Forward = 50, Turn = 3, Fire = frame % 20 == 0 });
        }
        else
        {
            var client = new FrameClient<Coins, Controls>(Coins.Info, TicketFor(Coins.Info), () => new Coins());
            Play(match, client, frame => new Controls { X = frame / 30 % 3 - 1, Y = frame / 70 % 3 - 1, Dash = frame % 20 == 0 });
        }
    }

    static void Play<TInput>(string match, Client<TInput> client, Func<int, TInput> input) where TInput : struct, IInput
    {
        using (client)
        {
            for (int frame = 0; client.Update(input(frame)); frame++) Thread.Sleep(20);
            Outcome outcome = client.Status.Outcome;
            if (outcome?.Tick != client.ConfirmedTick) throw new Exception($"{match} ended at tick {client.ConfirmedTick}", client.Error);
            Console.WriteLine($"{match} {outcome.Tick} {outcome.Hash} {client.Stats.Desyncs} {client.Stats.InputsMissed}");
        }
    }
}
