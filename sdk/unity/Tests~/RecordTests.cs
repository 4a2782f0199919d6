using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Net.Http;
using System.Net.Http.Headers;
using System.Text;
using System.Xml.Linq;
using CoinsSample;
using static Instep.Tests.Check;

namespace Instep.Tests
{
    /// <summary>Matches that go wrong on a relay, and what the server's log, replays, bundles and a referee make of them.</summary>
    static class RecordTests
    {
        public static IEnumerable<(string, Action)> All(Servers servers)
        {
            yield return ("records: a desync has its field's name in the stats, the log and the bundle", () => Outvoted(new Relay(servers)));
            yield return ("records: a disputed duel stores both states, and its replay settles it", () => Disputed(new Relay(servers)));
            yield return ("records: a replay is verified, stepped, sought and drawn", () => Replayed(new Relay(servers)));
            yield return ("records: the referee sample outranks a lying majority", () => Refereed(servers));
            yield return ("records: the bot command plays a match, and says which token it lacks", () => PlayedByCommand(servers));
        }

        static FrameClient<Brawl, Keys>[] Brawlers(Relay relay, params long[] wrongAt)
        {
            var clients = wrongAt
                .Select(tick => new FrameClient<Brawl, Keys>(Brawl.Info, Loop.Join(relay.Url, Brawl.Info, new JoinRequest { Match = "m" }), () => new Brawl { WrongAt = tick }))
                .ToArray();
            var dice = new Rand(1);
            Loop.While(() => clients.Count(client => client.Update(new Keys { Move = (int)dice.Below(3) - 1, Jump = dice.Below(20) == 0 })) > 0);
            return clients;
        }

        static void Outvoted(Relay relay)
        {
            var clients = Brawlers(relay, 0, 0, 90);
            Equal((clients[2].Stats.LastDesync, clients[2].Status.Outcome.Result[0]), ("tick 90: Fighters[1].Hp is 79, want 80", (byte)80), "the stats, and the result after the repair");
            relay.AwaitLog("seat 2 left the match's state at tick 90: Fighters[1].Hp is 79, want 80; repaired");
            byte[] file = File.ReadAllBytes(relay.AwaitFile("*.desync"));
            var bundle = new DesyncBundle<Brawl, Keys>(Brawl.Info, file, () => new Brawl());
            Equal((bundle.Seat, bundle.OtherSeat, bundle.Tick, bundle.Rerun), (2, null, 90, RerunGives.OtherState), "the bundle");
            Equal(string.Join("; ", bundle.Differences), "Fighters[1].Hp is 79, want 80", "its differences");
            Fails(Failure.Unreadable, () => new Replay<Brawl, Keys>(Brawl.Info, file, () => new Brawl()), "a bundle as a replay");
            Fails(Failure.Unreadable, () => new DesyncBundle<Brawl, Keys>(Brawl.Info, file.Take(file.Length - 1).ToArray(), () => new Brawl()), "a bundle that is cut");
        }

        static void Disputed(Relay relay)
        {
            var clients = Brawlers(relay, 90, 0);
            Equal(clients[0].Status.Outcome.Ending, Ending.Disputed, "the ending");
            Equal(clients[0].Stats.LastDesync, "tick 90: Fighters[1].Hp is 79, want 80; disputed", "one side's stats");
            Equal(clients[1].Stats.LastDesync, "tick 90: Fighters[1].Hp is 80, want 79; disputed", "the other's");
            relay.AwaitLog("seat 0 differs from seat 1 at tick 90: Fighters[1].Hp is 79, want 80; disputed");
            var bundle = new DesyncBundle<Brawl, Keys>(Brawl.Info, File.ReadAllBytes(relay.AwaitFile("*.desync")), () => new Brawl());
            Console.WriteLine($"      {bundle}".Replace("\n", "\n      "));
            Equal((bundle.SeatState.Fighters[1].Hp, bundle.OtherState.Fighters[1].Hp, bundle.OtherSeat, bundle.Rerun), (79, 80, 1, RerunGives.OtherState), "the bundle");
            ReplayVerdict verdict = new Replay<Brawl, Keys>(Brawl.Info, File.ReadAllBytes(relay.AwaitFile("*.replay")), () => new Brawl()).Verify();
            Equal((verdict.Problem, verdict.Result?[0]), (null, (byte)80), "the result that the game really gives");
        }

        static void Replayed(Relay relay)
        {
            Bot[] bots = Enumerable.Range(0, 2).Select(_ => new Bot(Loop.Join(relay.Url, Coins.Info, Bot.Request("m", 12))) { GivesCommands = true }).ToArray();
            var hashes = new Dictionary<long, ulong>();
            Loop.While(() =>
            {
                bool running = Loop.Update(bots);
                if (bots[0].Client.Confirmed is Tally state) hashes[bots[0].Tick] = Bot.Hash(state);
                return running;
            });
            string path = relay.AwaitFile("*.replay");
            byte[] file = File.ReadAllBytes(path);
            Replay<Tally, Controls> Open(byte[] bytes, long wrongAt = 0) => new Replay<Tally, Controls>(Coins.Info, bytes, () => new Tally { WrongAt = wrongAt });

            Replay<Tally, Controls> replay = Open(file);
            ReplayVerdict verdict = replay.Verify();
            Equal((verdict.Problem, verdict.Hash, replay.IsWhole, replay.LastTick, replay.Match), (null, replay.Outcome.Hash, true, 360, "m"), "the replay");
            That(verdict.Checksums > 0, "checksums were compared");
            int events = 0;
            while (replay.Step()) events += replay.Events.Length;
            Equal(events, replay.State.Game.Runners.Sum(runner => runner.Score), "the events");
            foreach (long tick in hashes.Keys.OrderBy(tick => tick * 7919 % 361).Take(60))
            {
                replay.Seek(tick);
                Equal((Bot.Hash(replay.State), replay.Frame?.Tick ?? 0), (hashes[tick], tick), $"the state and frame after seeking tick {tick}");
            }
            Equal(replay.ViewAt(TimeSpan.FromSeconds(1.05)).Game.TicksLeft, 360 - 31, "the picture between ticks 31 and 32");
            Throws<ArgumentOutOfRangeException>(() => replay.Seek(361), "a tick past the end");

            That(Open(file, wrongAt: 200).Verify().Problem?.Contains("leaves the recorded match") == true, "other rules are found out");
            Replay<Tally, Controls> cut = Open(file.Take(file.Length - 12).ToArray());
            That(!cut.IsWhole && cut.LastTick > 0 && cut.Verify().Ok, "a file that is cut plays as far as it goes");
            for (int at = 8; at < file.Length; at += 7)
            {
                byte[] damaged = file.ToArray();
                damaged[at] ^= 0x10;
                Fails(Failure.Unreadable, () => Open(damaged), $"damage at byte {at}");
            }
            Fails(Failure.Version, () => new Replay<Brawl, Keys>(Brawl.Info, file, () => new Brawl()), "another game");
            That(Servers.Run(Path.Combine(Program.Folder, "instep"), $"replay verify {path}").Output.Contains("dotnet run -- verify"), "the Go tool says how to do it in C#");
        }

        /// <summary>Three of four players run a build in which seat 0 gains 1,000 points. The fourth picks up coins.</summary>
        static void Refereed(Servers servers)
        {
            var relay = new Relay(servers, secret: new string('s', 32));
            using var http = new HttpClient { DefaultRequestHeaders = { Authorization = new AuthenticationHeaderValue("Bearer", relay.Token("--role admin")) } };
            Process referee = servers.Start("/usr/bin/env", $"INSTEP_TOKEN={relay.Token("--role referee")} {Program.Runtime} {Program.Beside("Referee.dll")} referee {relay.Url}");
            string terms = Json.Write(("game", "coins"), ("version", "1"), ("seats", 4), ("tick_rate", 30), ("options", new byte[] { 8 }));
            http.PutAsync($"{relay.Url}/v1/matches/m", new StringContent(terms)).Result.EnsureSuccessStatusCode();
            Ticket[] tickets = Enumerable.Range(0, 4).Select(seat => Loop.Join(relay.Url, Coins.Info, new JoinRequest { Match = "m", Token = relay.Token($"--sub p{seat}") })).ToArray();
            Equal(referee.StandardOutput.ReadLine(), "m: following", "the referee's first line");
            var honest = new FrameClient<Coins, Controls>(Coins.Info, tickets[3], () => new Coins());
            var liars = tickets.Take(3).Select(ticket => new FrameClient<Forged, Controls>(Coins.Info, ticket, () => new Forged())).ToArray();
            var luck = new Rand(1);
            Loop.While(() => liars.Count(liar => liar.Update(default)) > 0 | honest.Update(honest.To?.Bot(3, ref luck) ?? default));

            Bot.Agrees(honest);
            string result = $"the result {honest.Status.Outcome.Result[0]:x2}";
            That(honest.Confirmed.Runners[0].Score < 1000 && honest.Stats.Desyncs == 0, "the honest player's state stands");
            That(liars.All(liar => liar.Stats.Desyncs > 0), "the liars were repaired");
            Equal(referee.StandardOutput.ReadLine(), $"m: Finished at tick 240 with {result}", "the referee's last line");
            XElement outcome = Json.Parse(http.GetStringAsync($"{relay.Url}/v1/matches/m").Result).Element("outcome");
            Equal(outcome.Text("decided_by"), "referee", "who decided");
            (int status, string output) = Servers.Run("/usr/bin/env", $"{Program.Runtime} {Program.Beside("Referee.dll")} verify {relay.AwaitFile("*.replay")}");
            That(status == 0 && output.Contains($"the game ends with {result}"), $"\"{output}\" verifies the replay");
        }

        static void PlayedByCommand(Servers servers)
        {
            var relay = new Relay(servers, secret: new string('s', 32));
            (int Status, string Output) Command(string token, string arguments) =>
                Servers.Run("/usr/bin/env", $"INSTEP_TOKEN={token} {Program.Runtime} {Program.Beside("Referee.dll")} {arguments}");
            (int status, string output) = Command("", $"referee {relay.Url}");
            That(status == 1 && output.Contains("instep token --role referee"), $"\"{output}\" says how to get a token");

            using var http = new HttpClient { DefaultRequestHeaders = { Authorization = new AuthenticationHeaderValue("Bearer", relay.Token("--role admin")) } };
            string terms = Json.Write(("game", "coins"), ("version", "1"), ("seats", 4), ("tick_rate", 30), ("options", new byte[] { 4 }));
            http.PutAsync($"{relay.Url}/v1/matches/m", new StringContent(terms)).Result.EnsureSuccessStatusCode();
            (status, output) = Command(relay.Token("--sub ada"), $"bot {relay.Url} m");
            That(status == 0 && output.Contains("Finished at tick 120 with the result 00"), $"\"{output}\" has the outcome");
            relay.AwaitLog("decided_by=vote");

            var replay = new Replay<Coins, Controls>(Coins.Info, File.ReadAllBytes(relay.AwaitFile("*.replay")), () => new Coins());
            var places = new HashSet<Vec2>();
            while (replay.Step()) places.Add(replay.State.Runners[0].Pos);
            That(places.Count > 3, $"the bot has run about, to {places.Count} places");
        }

        sealed class Forged : IGame<Controls>
        {
            readonly Coins game = new Coins();

            public void Init(Setup setup) => game.Init(setup);

            public void Step(Frame<Controls> frame)
            {
                if (frame.Tick is 150 or 239) game.Runners[0].Score += 1000;
                game.Step(frame);
            }

            public void Save(BitWriter w) => game.Save(w);

            public void Load(BitReader r) => game.Load(r);
        }

        /// <summary>A server of a test's own, with a data folder.</summary>
        sealed class Relay
        {
            readonly string folder = Servers.NewFolder(), instep;
            readonly StringBuilder log = new StringBuilder();

            public Relay(Servers servers, string secret = "")
            {
                instep = $"INSTEP_SECRET={secret} {Path.Combine(Program.Folder, "instep")}";
                Process server = servers.Start("/usr/bin/env", $"{instep} serve --listen 127.0.0.1:0 --webtransport off --data {folder}", quiet: true);
                server.ErrorDataReceived += (_, line) =>
                {
                    lock (log) log.AppendLine(line.Data);
                };
                Url = Servers.UrlOf(server);
            }

            public string Url { get; }

            public string Token(string flags) => Servers.Run("/usr/bin/env", $"{instep} token {flags}").Output.Trim();

            public void AwaitLog(string text) => Loop.While(() =>
            {
                lock (log) return !log.ToString().Contains(text);
            });

            public string AwaitFile(string pattern)
            {
                string[] Found() => Directory.GetFiles(folder, pattern, SearchOption.AllDirectories);
                Loop.While(() => Found().Length == 0);
                return Found().Single();
            }
        }
    }
}
