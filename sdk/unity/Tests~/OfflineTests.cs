using System;
using System.Collections.Generic;
using System.Linq;
using CoinsSample;
using static Instep.Tests.Check;

namespace Instep.Tests
{
    static class OfflineTests
    {
        public static IEnumerable<(string, Action)> All => new (string, Action)[]
        {
            ("offline: a local match is stepped by hand", ByHand),
            ("offline: bots play to the end, the same way for one seed", Bots),
            ("offline: a client plays with no server, and each press and order lands once", AsClient),
        };

        static void ByHand()
        {
            var match = new LocalMatch<Coins, Controls>(Coins.Info, () => new Coins());
            match.Join(1);
            match.Step();
            Equal(string.Concat(match.State.Runners.Select(runner => runner.Playing ? 1 : 0)), "0100", "who plays");
            match.State.Loose.Clear();
            match.State.Loose.Add(new Vec2(1, 0));
            match.Step(default, new Controls { X = 100 });
            Equal((match.Tick, match.State.Runners[1].Pos.X), (2, Fixed.Ratio(1, 5)), "an input that is clamped");
            Equal((match.Events.Length, match.Events.ToArray()[0].Subject), (1, 1u), "the event of the coin that the test placed");
            Equal(match.View(0.5).Runners[1].Pos.X, Fixed.Ratio(1, 5) * Fixed.Half, "the picture");
            Throws<InvalidOperationException>(() => match.Join(1), "a seat that is taken");
            Throws<ArgumentOutOfRangeException>(() => match.JoinBot(4), "a seat that does not exist");

            var drops = new Slice<Vec2>();
            for (int i = 0; i < 5; i++) drops.Add(new Vec2(-5, i));
            match.Step(default, new Controls { Drops = drops });
            Equal((match.State.Loose.Count, match.State.Loose[2]), (3, new Vec2(-5, 1)), "the two orders that a tick takes");
            match.Leave(1);
            match.Step();
            That(!match.State.Runners[1].Playing, "the player has left");
        }

        static void Bots()
        {
            static Coins Play(ulong seed)
            {
                var match = new LocalMatch<Coins, Controls>(Coins.Info, () => new Coins(), seed, new byte[] { 20 });
                match.JoinBot(2);
                while (match.Step()) continue;
                Equal((match.Tick, match.Result[0], match.Step()), (600, (byte)2, false), "the end");
                return match.State;
            }
            That(Play(1).Runners[2].Score > 5, "the game's own bot finds coins");
            That(Play(1).Hash() == Play(1).Hash() && Play(1).Hash() != Play(2).Hash(), "the seed decides");

            var brawl = new LocalMatch<Brawl, Keys>(Brawl.Info, () => new Brawl());
            brawl.JoinBot(0);
            int shots = 0;
            while (brawl.Step()) shots += brawl.Events.Length;
            That(shots > 2 && shots < 40, $"a random bot presses now and then, and did so {shots} times");
        }

        static void AsClient()
        {
            var bot = new Bot(Ticket.Offline(Coins.Info, new JoinRequest { Options = new byte[] { 5 } }, bots: 2, seed: 1)) { GivesCommands = true };
            Loop.While(() => bot.Update() && bot.Tick < 10);
            bot.Client.SetPaused(true);
            long tick = bot.Tick;
            int frames = 0;
            Loop.While(() => bot.Client.Update(default) && ++frames < 10);
            Equal((bot.Tick, bot.Client.Status.PausedBy), (tick, 0), "a pause");
            bot.Client.SetPaused(false);
            Loop.While(bot.Update);

            Bot.Agrees(bot.Client);
            Tally last = bot.Client.Confirmed;
            Equal((bot.Tick, last.Game.Runners.Count(runner => runner.Playing)), (150, 3), "the last tick, and who played");
            Equal((last.Presses[0], last.Orders[0]), (bot.Hands.Presses, bot.Hands.Orders), "presses and orders");
            Equal(bot.ConfirmedEvents, last.Game.Runners.Sum(runner => runner.Score), "confirmed events");
            Fails(Failure.Version, () => new FrameStream<Controls>(Coins.Info, Ticket.Offline(Coins.Info)), "a client that cannot run the rules");
        }
    }
}
