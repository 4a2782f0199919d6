using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Threading;
using System.Threading.Tasks;
using CoinsSample;
using UnityEngine;
using static Instep.Tests.Check;

namespace Instep.Tests
{
    /// <summary>The behaviours, on a stand-in for Unity that sends the messages that its manual lists.</summary>
    static class BehaviourTests
    {
        public static IEnumerable<(string, Action)> All(Servers servers)
        {
            yield return ("behaviours: the samples play, and come back from a pause of the app", () => Samples(servers.Direct));
            yield return ("behaviours: the seat, the ticket and the app's settings are kept", () => Alone(() => Lifetime(servers.Direct)));
            yield return ("behaviours: the package's linker rules are found", LinkerRules);
        }

        static void Send(object behaviour, string message, params object[] arguments) =>
            behaviour.GetType().GetMethod(message, BindingFlags.Instance | BindingFlags.NonPublic).Invoke(behaviour, arguments);

        static void Until(object behaviour, Func<bool> done) => Loop.While(() =>
        {
            Send(behaviour, "Update");
            return !done();
        });

        /// <summary>Application's settings are static, and tests run side by side.</summary>
        static void Alone(Action test)
        {
            lock (typeof(Application)) test();
        }

        static void Samples(string server) => Alone(() =>
        {
            var coins = new CoinsBehaviour { Server = server, Match = "behaviour-coins", PauseWithApp = true };
            var arena = new Arena.ArenaBehaviour { Server = server, Match = "behaviour-arena" };
            void Broadcast(string message, params object[] arguments)
            {
                Send(coins, message, arguments);
                Send(arena, message, arguments);
            }
            void PlayTo(long tick) => Loop.While(() =>
            {
                Broadcast("Update");
                return !(coins.Client?.ConfirmedTick > tick && arena.Client?.ConfirmedTick > tick);
            });
            Broadcast("Awake");
            Broadcast("OnEnable");
            PlayTo(30);
            Broadcast("OnApplicationPause", true);
            long before = coins.Client.ConfirmedTick;
            Thread.Sleep(11_000); // the server forgets a connection after ten seconds
            Broadcast("OnApplicationPause", false);
            var back = Stopwatch.StartNew();
            PlayTo(before + 60);
            That(back.Elapsed.TotalSeconds < 20, "the pause ends with the app's, and not when its minute runs out");
            That(coins.Client.ConfirmedTick < before + 200 && arena.Client.ConfirmedTick > before + 300, "one match waited for the app, and the other did not");
            That(coins.Client.Stats.Reconnects > 0 && coins.Client.Confirmed.Runners[0].Pos.X > 5, "it came back, and its keys count");
            That(GameObject.All.Exists(body => body.transform.position.x > 5), "something was drawn");
            Broadcast("OnDisable");
            Equal(GameObject.All.Count, 0, "objects that a reload of scripts would lose track of");
        });

        static void Lifetime(string server)
        {
            Application.persistentDataPath = Servers.NewFolder();
            Lobby Enable(Lobby made)
            {
                (made.Server, made.Match) = (server, "behaviour-resume");
                Send(made, "OnEnable");
                return made;
            }
            Lobby first = Enable(new Lobby { Resume = true });
            Send(first, "Update");
            That(Application.runInBackground && first.Client == null, "it runs in the background, and waits for its token");
            first.Token.SetResult(null);
            Until(first, () => first.Client?.ConfirmedTick > 10);
            Send(first, "OnDisable");
            That(!Application.runInBackground, "the app's own setting is back");

            foreach (bool joins in new[] { true, false })
            {
                Lobby again = Enable(new Lobby { Resume = true, JoinOnEnable = joins, PauseWithApp = true });
                again.Token.SetResult(null);
                Until(again, () => again.Client?.ConfirmedTick > 0);
                Equal((again.Held.Player, again.Client.Stats.RecoveredFrom), (first.Held.Player, Source.Disk), "the seat after a quit");
                That(!Application.runInBackground, "Pause With App lets Unity pause the app");
                if (joins) Send(again, "OnDisable");
                else again.LeaveMatch();
            }
            Equal(Directory.GetFiles(Application.persistentDataPath, "ticket.json", SearchOption.AllDirectories).Length, 0, "tickets after leaving");

            Lobby idle = Enable(new Lobby { Resume = true, JoinOnEnable = false });
            Send(idle, "Update");
            That(idle.Client == null, "it has nothing to go back to");
            idle.JoinMatch(Loop.Join(server, Coins.Info, new JoinRequest { Match = "behaviour-given" }));
            Until(idle, () => idle.Client.ConfirmedTick > 0);
            idle.LinkImpairment = new Impairment { Cut = true };
            Until(idle, () => idle.Client.Status.Stage == Stage.Reconnecting);
            idle.LeaveMatch();

            Lobby refused = Enable(new Lobby());
            refused.Token.SetException(new IOException("no login"));
            Until(refused, () => refused.Error != null);
            That(refused.Error.Message.Contains("no login") && !Application.runInBackground, "a failed login ends it");

            Lobby offline = Enable(new Lobby { PlayOffline = true, OfflineBots = 1 });
            Until(offline, () => offline.Client.ConfirmedTick > 5);
            Equal(offline.Client.View.Runners.Count(runner => runner.Playing), 2, "the player and a bot");
        }

        static void LinkerRules()
        {
            var rules = (UnityEditor.Build.IUnityLinkerProcessor)Activator.CreateInstance(typeof(Sketch).Assembly.GetType("Instep.LinkerRules"));
            string guid = Path.GetFileName(rules.GenerateAdditionalLinkXmlFile(null, null));
            That(File.ReadAllLines("Editor/Instep.link.xml.meta").Contains($"guid: {guid}"), "the GUID is the file's");
        }

        sealed class Lobby : MatchBehaviour<FrameClient<Coins, Controls>, Controls>
        {
            public readonly TaskCompletionSource<string> Token = new TaskCompletionSource<string>();
            public Ticket Held;
            public InstepException Error;

            protected override GameInfo Game => Coins.Info;

            protected override async Task<Ticket> GetTicket(JoinRequest request, CancellationToken cancel)
            {
                request.Token = await Token.Task;
                return await base.GetTicket(request, cancel);
            }

            protected override FrameClient<Coins, Controls> Connect(Ticket ticket, ClientOptions options) =>
                new FrameClient<Coins, Controls>(Game, Held = ticket, () => new Coins(), options);

            protected override Controls ReadInput() => default;

            protected override void Draw(FrameClient<Coins, Controls> client) { }

            protected override void OnOver(Outcome outcome, InstepException error) => Error = error;
        }
    }
}
