using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Net.Http;
using System.Text.RegularExpressions;
using System.Threading;
using CoinsSample;
using static Instep.Tests.Check;

namespace Instep.Tests
{
    static class ClientTests
    {
        public static IEnumerable<(string, Action)> All(Servers servers)
        {
            yield return ("refusals are typed", () => Refusals(servers.Direct));
            yield return ("ready, chat, pause and a spectator", () => Lobby(servers.Lossy));
            yield return ("Lockstep names the seat that it waits for", () => Waiting(servers.Direct));
            yield return ("a match outlives its server, and is found at a new address", () => Moving(servers));
            yield return ("a join outlasts a restart, and a client that returns late gets the outcome", () => Returning(servers));
            yield return ("a match is followed to another node of a cluster", () => Cluster(servers));
        }

        static void Refusals(string server)
        {
            Ticket Join(string player, GameInfo game = null) => Loop.Join(server, game ?? Coins.Info, new JoinRequest { Match = "refusals", Player = player });
            Failure? End(Client<Controls> client)
            {
                Loop.While(() => client.Update(default));
                return client.Error?.Failure;
            }
            Ticket[] tickets = new[] { "a \"é\" <b>\\", "b", "c", "d" }.Select(player => Join(player)).ToArray();
            Equal(tickets[0].Player, "a \"é\" <b>\\", "a player's ID");
            Fails(Failure.Full, () => Join("e"), "a fifth player");
            Fails(Failure.Seated, () => Join("b"), "a seat without its ticket");
            Fails(Failure.Version, () => Join("f", new GameInfo("coins", "2", 4, 30)), "another version");
            Fails(Failure.Version, () => Loop.Join(server, new GameInfo("arena", "1", 16, 30, layout: 5), null), "another layout");
            Fails(Failure.NoMatch, () => Loop.Join(server, Coins.Info, new JoinRequest { Match = "none", Spectate = true }), "watching no match");
            Fails(Failure.Unreachable, () => Loop.Join("127.0.0.1", Coins.Info, null), "a URL with no scheme");
            Fails(Failure.Version, () => new StateClient<Arena.State, Arena.Input>(Arena.Game.Info, tickets[0]), "another game's ticket");
            Fails(Failure.Version, () => Ticket.Parse(Regex.Replace(tickets[0].Json, "\"protocol\": ?1", "\"protocol\":2")), "another protocol");
            foreach (string text in new[] { "", "{}", "[1]", "<html>", tickets[0].Json.Substring(0, 90) }) Fails(Failure.Unreadable, () => Ticket.Parse(text), text);

            var old = new Bot(tickets[0]);
            Loop.While(() => old.Update() && old.Tick == 0);
            var newer = new Bot(tickets[0]);
            Loop.While(() => newer.Update() && newer.Tick == 0);
            Equal(End(old.Client), Failure.SeatLost, "the older of two connections");
            Servers.Admin(HttpMethod.Post, $"{server}/v1/matches/refusals/kick", Json.Write(("player", tickets[0].Player)));
            Equal(End(newer.Client), Failure.Kicked, "a kicked player");
            Equal(End(new FrameClient<Faulty, Controls>(Coins.Info, tickets[1], () => new Faulty())), Failure.Game, "a game that throws");

            using var flooded = new FrameStream<Controls>(Coins.Info, tickets[2], new ClientOptions { ManualReady = true });
            var flood = new Controls { Drops = new Slice<Vec2>() };
            for (int i = 0; i < 3000; i++) flood.Drops.Add(default);
            That(flooded.Update(flood) && !flooded.InputFull && flooded.Update(flood) && flooded.InputFull, "orders past the bound are refused");
        }

        static void Lobby(string server)
        {
            JoinRequest request = Bot.Request("lobby", 7, Mode.FrameSync);
            var host = new Bot(Loop.Join(server, Coins.Info, request));
            var guest = new Bot(Loop.Join(server, Coins.Info, request), new ClientOptions { ManualReady = true });
            var watcher = new Bot(Loop.Join(server, Coins.Info, new JoinRequest { Match = "lobby", Spectate = true }));
            void Until(Func<bool> done) => Loop.While(() => Loop.Update(host, guest, watcher) && !done());

            for (byte i = 0; i < 20; i++) That(host.Client.Send(new[] { i }), "a message is taken");
            That(!host.Client.Send(new byte[1]) && !watcher.Client.Send(new byte[1]), "too many messages, and a spectator's, are not");
            Until(() => guest.Tick > 30);
            That(!guest.Client.Confirmed.Game.Runners[1].Playing, "a player who is not ready has not joined");
            guest.Client.Ready();
            guest.Client.SetPaused(true);
            Until(() => host.Client.Status.PausedBy == 1);
            var paused = Stopwatch.StartNew();
            long tick = host.Tick;
            Until(() => paused.ElapsedMilliseconds > 1500);
            That(host.Tick < tick + 20, "the match stands still");
            guest.Client.SetPaused(false);
            Until(() => false);

            foreach (Bot bot in new[] { host, guest, watcher }) Bot.Agrees(bot.Client);
            That(watcher.Client.Confirmed.Game.Runners[1].Playing, "the guest joined");
            Equal(host.Client.Status.Outcome.Result.Length, 1, "the length of the result");
            for (byte i = 0; i < 20; i++) That(guest.Client.TryGetMessage(out Message m) && m.From == 0 && m.Data.Single() == i, "messages come in order");
            That(!guest.Client.TryGetMessage(out _), "and once");
        }

        static void Waiting(string server)
        {
            JoinRequest request = Bot.Request("waiting", 60, Mode.Lockstep);
            var host = new Bot(Loop.Join(server, Coins.Info, request));
            var guest = new Bot(Loop.Join(server, Coins.Info, request));
            Loop.While(() => Loop.Update(host, guest) && !(guest.Tick > 10 && host.Client.Confirmed.Game.Runners[1].Playing));
            Loop.While(() => host.Update() && !host.Client.Status.WaitingFor.SequenceEqual(new[] { 1 }));
            long halted = host.Tick;
            Loop.While(() => Loop.Update(host, guest) && (host.Client.Status.WaitingFor.Count > 0 || host.Tick < halted + 10));
            Equal(host.Client.Error, null, "error");
            host.Client.Dispose();
            guest.Client.Dispose();
        }

        static void Moving(Servers servers)
        {
            string serve = $"serve --log-level error --webtransport off --data {Servers.NewFolder()} --listen ";
            Process server = servers.Start("instep", serve + "127.0.0.1:0");
            string url = Servers.UrlOf(server);
            // The ticket names a port that nobody answers on, so only /v1/locate can lead to the match.
            using var silent = new System.Net.Sockets.UdpClient(new System.Net.IPEndPoint(System.Net.IPAddress.Loopback, 0));
            string json = Loop.Join(url, Coins.Info, Bot.Request("moving", 9)).Json;
            var bot = new Bot(Ticket.Parse(Regex.Replace(json, "\"udp\": ?\"[^\"]*\"", $"\"udp\":\"{silent.Client.LocalEndPoint}\""))) { GivesCommands = true };
            Loop.While(() => bot.Update() && bot.Tick < 90);
            server.Kill();
            server.WaitForExit();
            servers.Start("instep", serve + new Uri(url).Authority);
            Loop.While(bot.Update);
            Bot.Agrees(bot.Client);
            That(bot.Client.Stats.Reconnects > 0, "it reconnected");
            Equal((bot.Client.Confirmed.Orders[0], bot.Client.Confirmed.Disorders), (bot.Hands.Orders, 0), "orders that landed, and out of order");
        }

        static void Returning(Servers servers)
        {
            string serve = $"serve --log-level error --webtransport off --data {Servers.NewFolder()} --listen ";
            Process server = servers.Start("instep", serve + "127.0.0.1:0");
            string url = Servers.UrlOf(server);
            Ticket ticket = Loop.Join(url, Coins.Info, new JoinRequest { Match = "ended" });
            Servers.Admin(HttpMethod.Post, $"{url}/v1/matches/ended/abort", Json.Write(("reason", "rain")));
            server.Kill();
            server.WaitForExit();

            var joining = Ticket.JoinAsync(url, Coins.Info);
            That(!joining.Wait(300), "a join goes on while connections are refused");
            servers.Start("instep", serve + new Uri(url).Authority);
            Equal(joining.Result.Seat, 0, "the seat, once the server is back");

            using var late = new FrameStream<Controls>(Coins.Info, ticket);
            Loop.While(() => late.Update(default));
            Equal((late.Status.Stage, late.Status.Outcome?.Ending, late.Status.Outcome?.Reason), (Stage.Over, Ending.Aborted, "rain"), "the outcome of a match that has closed");
        }

        static void Cluster(Servers servers)
        {
            string folder = Directory.CreateDirectory(Servers.NewFolder()).FullName, nats = null;
            servers.Start("nats-server", $"-js -a 127.0.0.1 -p -1 -sd {folder} -l {folder}/log --ports_file_dir {folder}");
            Loop.While(() => (nats = Directory.GetFiles(folder, "*.ports").Select(file => Regex.Match(File.ReadAllText(file), "nats://[^\"]+").Value)
                .FirstOrDefault(url => url != "")) == null);
            string serve = $"serve --log-level error --webtransport off --listen 127.0.0.1:0 --nats {nats}";
            Dictionary<string, Process> nodes = Enumerable.Range(0, 2).Select(_ => servers.Start("instep", serve)).ToDictionary(Servers.UrlOf);
            Thread.Sleep(2000); // for each to hear of the other, so that the ticket names both
            var bot = new Bot(Loop.Join(nodes.Keys.First(), Coins.Info, Bot.Request("cluster", 9))) { GivesCommands = true };
            Loop.While(() => bot.Update() && bot.Tick < 90);
            nodes["http://" + bot.Ticket.Addresses.Udp].Kill();
            Loop.While(bot.Update);
            Bot.Agrees(bot.Client);
            Equal((bot.Client.Confirmed.Orders[0], bot.Client.Confirmed.Disorders), (bot.Hands.Orders, 0), "orders that landed, and out of order");
        }

        sealed class Faulty : IGame<Controls>
        {
            public void Init(Setup setup) { }

            public void Step(Frame<Controls> frame) => throw new DivideByZeroException();

            public void Save(BitWriter w) { }

            public void Load(BitReader r) => r.ReadBytes(new byte[r.BitsLeft / 8]);
        }
    }
}
