using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Net;
using System.Threading;
using System.Threading.Tasks;
using CoinsSample;
using static Instep.Tests.Check;

namespace Instep.Tests
{
    static class TransportTests
    {
        public static IEnumerable<(string, Action)> All(Servers servers)
        {
            yield return ("transport: with UDP blocked, a client plays over WebSocket", () => Blocked(servers.Direct));
            yield return ("transport: with no threads, a client joins, plays and comes back from its storage", () => NoThreads(servers.Direct));
            yield return ("transport: an impaired link has its latency and loss, and a cut leaves the client on UDP", () => Impaired(servers.Direct));
            yield return ("transport: an IPv4 address is translated on a network with only IPv6", Ipv6Only);
        }

        static void Blocked(string server)
        {
            JoinRequest request = Bot.Request("blocked", 5);
            request.Platform = new Firewall();
            var bot = new Bot(Loop.Join(server, Coins.Info, request)) { GivesCommands = true };
            var clock = Stopwatch.StartNew();
            Loop.While(() => bot.Update() && bot.Client.Status.Stage == Stage.Connecting);
            Console.WriteLine($"      connected by WebSocket after {clock.Elapsed.TotalSeconds:0.0} s");
            Loop.While(bot.Update);
            Bot.Agrees(bot.Client);
            Equal((bot.Client.Transport, bot.Client.Confirmed.Orders[0]), (TransportKind.WebSocket, bot.Hands.Orders), "the transport, and the orders that it carried");
        }

        static void NoThreads(string server)
        {
            var platform = new OneThread();
            JoinRequest request = Bot.Request("one-thread", 9);
            (request.Platform, request.SnapshotDir) = (platform, "saves");
            Bot Enter()
            {
                platform.Answers = new TaskCompletionSource<bool>(); // or a quick server could answer before the join has begun to wait
                Task<Ticket> join = Ticket.JoinAsync(server, Coins.Info, request);
                platform.Answers.SetResult(true);
                Thread.Sleep(300);
                That(!join.IsCompleted, "nothing happens between frames");
                Loop.While(() =>
                {
                    platform.Update();
                    return !join.IsCompleted;
                });
                return new Bot(join.Result, new ClientOptions { SnapshotDir = "saves" });
            }
            Bot first = Enter();
            Loop.While(() => first.Update() && first.Tick < 60);
            var late = new Bot(Loop.Join(server, Coins.Info, Bot.Request("one-thread", 9)));
            Loop.While(() => Loop.Update(first, late) && late.Tick < 90);
            first.Client.Disconnect();
            Bot second = Enter();
            Loop.While(() => Loop.Update(second, late) && second.Tick == 0);
            Equal((second.Ticket.Player, second.Client.Stats.RecoveredFrom), (first.Ticket.Player, Source.Disk), "the seat and the state that it came back to");
            Loop.While(() => Loop.Update(second, late));
            Bot.Agrees(second.Client);
            Equal((platform.CallsFromOtherThreads, platform.Files.Keys.Any(path => path.EndsWith("ticket.json"))), (0, false), "calls from other threads, and a ticket left behind");
        }

        static void Impaired(string server)
        {
            var link = new Impairment { RttMs = 200, JitterMs = 10, LossPercent = 20 };
            var bot = new Bot(Loop.Join(server, Coins.Info, Bot.Request("impaired", 12)), new ClientOptions { Impairment = link });
            Loop.While(() => bot.Update() && bot.Tick < 150);
            Stats stats = bot.Client.Stats;
            That(stats.Rtt.TotalMilliseconds > 170 && stats.Loss > 0.03, $"a round trip of {stats.Rtt.TotalMilliseconds} ms and a loss of {stats.Loss} show it");
            (link.RttMs, link.JitterMs, link.LossPercent, link.Cut) = (0, 0, 0, true);
            Loop.While(() => bot.Update() && bot.Client.Status.Silence.TotalSeconds < 3);
            Equal((bot.Client.Status.Stage, bot.Client.Transport), (Stage.Reconnecting, TransportKind.Udp), "during the cut");
            link.Cut = false;
            Loop.While(bot.Update);
            Bot.Agrees(bot.Client);
        }

        static void Ipv6Only()
        {
            static Nat64 Network(params string[] answers) => new Nat64(_ => false, _ => answers.Select(IPAddress.Parse).ToArray());
            var server = IPAddress.Parse("192.0.2.33");
            Equal(Network("192.0.0.170", "64:ff9b::c000:aa").Reach(server), IPAddress.Parse("64:ff9b::c000:221"), "a prefix of 96 bits");
            Equal(Network("2001:db8:122:344:c0:0:ab00:0").Reach(server), IPAddress.Parse("2001:db8:122:344:c0:2:2100:0"), "a prefix of 64 bits");
            Equal(Network("2001:db8:1c0:0:aa::").Reach(server), IPAddress.Parse("2001:db8:1c0:2:21::"), "a prefix of 40 bits");
            Equal(Network("192.0.0.170").Reach(server), server, "a network with no translator");
            Equal(new Nat64(_ => true, _ => throw new Exception("asked")).Reach(server), server, "a network with IPv4");
            Equal(Network("64:ff9b::c000:aa").Reach(new Uri("ws://192.0.2.33:7420/v1/ws?m=1")), new Uri("ws://[64:ff9b::c000:221]:7420/v1/ws?m=1"), "a URL");
        }

        /// <summary>A network that drops UDP without a word.</summary>
        sealed class Firewall : ClientPlatform, IPacketSocket
        {
            public SocketState State => SocketState.Open;

            public override IPacketSocket Open(TransportKind transport, string address, int attempt) =>
                transport == TransportKind.Udp ? this : base.Open(transport, address, attempt);

            public void Send(ArraySegment<byte> packet) { }

            public bool TryReceive(out ArraySegment<byte> packet, out TimeSpan waited)
            {
                (packet, waited) = (default, default);
                return false;
            }

            public void Dispose() { }
        }

        /// <summary>Storage in memory, and a count of the calls that a platform with one thread could not have had.</summary>
        sealed class OneThread : ClientPlatform
        {
            public readonly Dictionary<string, byte[]> Files = new Dictionary<string, byte[]>();
            public int CallsFromOtherThreads;
            public TaskCompletionSource<bool> Answers;
            readonly Thread own = Thread.CurrentThread;

            public OneThread() : base(threads: false) { }

            public override IPacketSocket Open(TransportKind transport, string address, int attempt) => Counted(base.Open(transport, address, attempt));

            public override Task<HttpAnswer> Post(string url, string token, string json, CancellationToken cancel)
            {
                Task<HttpAnswer> post = Counted(base.Post(url, token, json, cancel));
                return Answers.Task.ContinueWith(_ => post, TaskScheduler.Default).Unwrap();
            }

            public override byte[] ReadFile(string path) => Counted(Files.TryGetValue(path, out byte[] file) ? file : null);

            public override void WriteFile(string path, byte[] bytes) => Counted(Files[path] = bytes);

            public override void DeleteFile(string path) => Counted(Files.Remove(path));

            T Counted<T>(T result)
            {
                if (Thread.CurrentThread != own) Interlocked.Increment(ref CallsFromOtherThreads);
                return result;
            }
        }
    }
}
