using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using CoinsSample;
using static Instep.Tests.Check;

namespace Instep.Tests
{
    static class FrameTests
    {
        public static IEnumerable<(string, Action)> All(Servers servers)
        {
            foreach (Mode mode in new[] { Mode.Lockstep, Mode.FrameSync, Mode.Rollback })
            {
                yield return ($"{mode} on a relay: four agree, after one is killed and one corrupted", () => Four(servers.Lossy, mode));
            }
            yield return ("C# and Go clients share a Rollback match on a relay", () => Mixed(servers, servers.Lossy));
            yield return ("C# and Go clients share a Rollback match that a Go server simulates", () => Mixed(servers, servers.Simulating));
            yield return ("a late player gets a large state from a peer", () => Large(servers.Lossy));
            yield return ("a generated state, given rules in C#, plays Rollback", () => Generated(servers.Lossy));
            yield return ("a lone client gets back in from its disk", () => FromDisk(servers.Lossy));
            yield return ("a game's own loop on the stream of frames", () => OwnLoop(servers.Lossy));
            yield return ("no allocation in Rollback", () => Allocation(servers.Lossy));
        }

        static void Four(string server, Mode mode)
        {
            const int steady = 0, killed = 1, corrupted = 2;
            Bot[] bots = Enumerable.Range(0, 4).Select(seat => new Bot(Loop.Join(server, Coins.Info, Bot.Request($"four-{mode}", 16, mode)),
                wrongAt: seat == corrupted ? 300 : 0) { GivesCommands = seat != killed }).ToArray();
            Loop.While(() => Loop.Update(bots) && bots[killed].Tick < 120);
            bots[killed].Client.Disconnect();
            var dead = Stopwatch.StartNew();
            Loop.While(() => Loop.Update(bots) && dead.ElapsedMilliseconds < 1000);
            bots[killed] = new Bot(Ticket.Parse(bots[killed].Ticket.Json));
            Loop.While(() => Loop.Update(bots) && bots[killed].Tick == 0);
            Equal(bots[killed].Client.Stats.RecoveredFrom, Source.Peer, "where the killed client got its state");
            Loop.While(() => Loop.Update(bots));

            foreach (Bot bot in bots)
            {
                Bot.Agrees(bot.Client);
                Equal(bot.Client.Stats.Desyncs, bot == bots[corrupted] ? 1 : 0, $"desyncs of seat {bot.Client.Seat}");
                Equal(bot.Client.Confirmed.Orders[bot.Client.Seat], bot.Hands.Orders, $"orders of seat {bot.Client.Seat} that landed, with {bot.Client.Stats.InputsMissed} inputs missed and {bot.Client.Stats.Reconnects} reconnects");
            }
            Tally last = bots[steady].Client.Confirmed;
            Stats stats = bots[steady].Client.Stats;
            That(bots[corrupted].Client.Stats.LastDesync.StartsWith("tick 300: at byte 2"), $"\"{bots[corrupted].Client.Stats.LastDesync}\" names the tick and the score");
            Equal(last.Presses[killed], 0, "presses that were guessed");
            Equal(last.Disorders, 0, "orders out of order");
            // A press that is too old is dropped, as it may be while Lockstep waits for the killed client.
            That(last.Presses[steady] <= bots[steady].Hands.Presses && last.Presses[steady] > bots[steady].Hands.Presses / 2, "presses land, and none twice");
            Equal(bots[steady].ConfirmedEvents, last.Game.Runners.Sum(runner => runner.Score), "confirmed events");
            Equal(stats.Rollbacks > 0, mode == Mode.Rollback, "whether it rolled back");
            That(stats.Dropped > 0 && stats.Rtt.TotalMilliseconds > 60, "the link was bad");
        }

        static void Mixed(Servers servers, string server)
        {
            var anyLayout = new GameInfo("coins", "1", Coins.Seats, 30); // the bytes are the same in both languages, and the fingerprints are not
            var clients = Enumerable.Range(0, 2)
                .Select(_ => new FrameClient<Coins, Controls>(anyLayout, Loop.Join(server, anyLayout, Bot.Request("mixed", 12)), () => new Coins())).ToArray();
            Process[] others = clients.Select(_ => servers.Start("rig", $"play {server} mixed")).ToArray();
            Hands[] hands = clients.Select(client => new Hands(client.Seat)).ToArray();
            Loop.While(() => clients.Count(client => client.Update(hands[client.Seat].Next(commands: true))) > 0);
            foreach (var client in clients)
            {
                Bot.Agrees(client);
                Equal(client.Stats.Desyncs, 0, "desyncs");
                That(client.Confirmed.Runners.All(runner => runner.Playing), "all four played");
                Equal(others[client.Seat].StandardOutput.ReadLine(), $"{client.ConfirmedTick} {Bot.Hash(client.Confirmed)} 0", "a Go client's tick, hash and desyncs");
            }
        }

        static void Large(string server)
        {
            FrameClient<Heavy, Controls> Enter() =>
                new FrameClient<Heavy, Controls>(Coins.Info, Loop.Join(server, Coins.Info, new JoinRequest { Match = "large", Length = 600 }), () => new Heavy());
            var early = Enter();
            Loop.While(() => early.Update(default) && early.ConfirmedTick < 90);
            var late = Enter();
            Loop.While(() => early.Update(default) & late.Update(default) && late.ConfirmedTick == 0);
            Equal(late.Stats.RecoveredFrom, Source.Peer, "where it got its state");
            Loop.While(() => early.Update(default) | late.Update(default));
            Bot.Agrees(early);
            Bot.Agrees(late);
        }

        static void Generated(string server)
        {
            GameInfo game = Awkward.Game.Info;
            var clients = Enumerable.Range(0, 2).Select(_ => new FrameClient<Awkward.World, Awkward.Choices>(
                game, Loop.Join(server, game, new JoinRequest { Match = "generated", Length = 120 }), () => new Awkward.World())).ToArray();
            var choices = new Awkward.Choices();
            Loop.While(() =>
            {
                choices.Cast.Words = clients[0].ConfirmedTick % 10 == 5 ? "hex" : "";
                return clients.Count(client => client.Update(choices)) > 0;
            });
            foreach (var client in clients)
            {
                Equal((client.Error, client.Status.Outcome?.Hash), (null, ((IHashed)client.Confirmed).Hash()), "the end");
                That(client.Confirmed.Crowd.Count == 10 && client.Confirmed.Trail.Span.ToArray().Any(x => x > 0), "the rules ran, and the presses landed");
            }
        }

        static void FromDisk(string server)
        {
            JoinRequest request = Bot.Request("disk", 8);
            var options = new ClientOptions { SnapshotDir = request.SnapshotDir = Servers.NewFolder() };
            var first = new Bot(Loop.Join(server, Coins.Info, request), options);
            Loop.While(() => first.Update() && first.Tick < 120);
            first.Client.Disconnect();

            var second = new Bot(Loop.Join(server, Coins.Info, new JoinRequest { SnapshotDir = request.SnapshotDir }), options);
            Equal((second.Ticket.Match, second.Ticket.Player), ("disk", first.Ticket.Player), "the seat that a new join gets");
            Loop.While(() => second.Update() && second.Tick == 0);
            Equal(second.Client.Stats.RecoveredFrom, Source.Disk, "where it got its state");
            Loop.While(second.Update);
            Bot.Agrees(second.Client);
        }

        static void OwnLoop(string server)
        {
            JoinRequest request = Bot.Request("stream", 6, Mode.FrameSync);
            var other = Connect(server, request);
            var stream = new FrameStream<Controls>(Coins.Info, Loop.Join(server, Coins.Info, request));
            var (game, hands, next) = (new Coins(), new Hands(1), 1L);
            Loop.While(() =>
            {
                bool running = stream.Update(hands.Next(commands: true)) | other.Update(default);
                while (stream.NextFrame() is Frame<Controls> frame)
                {
                    Equal(frame.Tick, next++, "the tick of a frame");
                    if (frame.Tick == 1) game.Init(stream.Setup);
                    game.Step(frame);
                    stream.Check(Bot.Hash(game));
                }
                return running;
            });
            Bot.Agrees(other);
            Equal((stream.Error, stream.Status.Outcome?.Hash), (null, Bot.Hash(game)), "the end of the stream");
        }

        static void Allocation(string server)
        {
            var clients = Enumerable.Range(0, 2).Select(_ => Connect(server, Bot.Request("allocation", 20))).ToArray();
            Hands[] hands = { new Hands(1), new Hands(2) };
            var meter = new Meter();
            int Dropped() => clients[0].Stats.Dropped + clients[1].Stats.Dropped;
            Loop.While(() =>
            {
                meter.Begin(Dropped());
                bool running = false;
                foreach (var client in clients)
                {
                    running |= client.Update(hands[client.Seat].Next(commands: true));
                    running |= client.From?.TicksLeft < client.To?.TicksLeft | client.View?.TicksLeft < 0;
                    while (client.TryGetEvent(out _)) continue;
                }
                if (clients[0].ConfirmedTick > 300 && clients[0].ConfirmedTick < 570 && clients[0].Status.Stage == Stage.Playing) meter.End(Dropped());
                return running;
            });
            That(clients[0].Stats.Rollbacks > 10, "it rolled back");
            meter.CheckNone("two clients in Rollback");
        }

        static FrameClient<Coins, Controls> Connect(string server, JoinRequest request) =>
            new FrameClient<Coins, Controls>(Coins.Info, Loop.Join(server, Coins.Info, request), () => new Coins());

        /// <summary>128 KiB that do not compress.</summary>
        sealed class Heavy : IGame<Controls>
        {
            readonly byte[] noise = new byte[128 << 10];

            public void Init(Setup setup) => new Random(1).NextBytes(noise);

            public void Step(Frame<Controls> frame) => noise[frame.Tick]++;

            public void Save(BitWriter w) => w.WriteBytes(noise);

            public void Load(BitReader r) => r.ReadBytes(noise);
        }
    }
}
