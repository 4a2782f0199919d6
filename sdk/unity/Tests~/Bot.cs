using System.Collections.Generic;
using System.Linq;
using CoinsSample;
using static Instep.Tests.Check;

namespace Instep.Tests
{
    /// <summary>Coins, with a count of each seat's presses and orders, a guess of its own, and a way to go wrong.</summary>
    sealed class Tally : IGame<Controls>, IGuess<Controls>
    {
        public readonly Coins Game = new Coins();
        public readonly int[] Presses = new int[Coins.Seats], Orders = new int[Coins.Seats];
        public int Disorders;
        public long WrongAt;

        public void Init(Setup setup) => Game.Init(setup);

        public Controls Guess(int seat, Controls last, int age) => age < 5 ? last : new Controls { X = Game.Runners[seat].Pos.X > 0 ? -1 : 1, Dash = true };

        public void Step(Frame<Controls> frame)
        {
            Game.Step(frame);
            if (frame.Tick == WrongAt) Game.Runners[0].Score += 1000;
            for (int seat = 0; seat < Coins.Seats; seat++)
            {
                if (frame.Inputs[seat].Dash) Presses[seat]++;
                foreach (Vec2 drop in frame.Inputs[seat].Drops) Disorders += (byte)drop.X.Raw == (byte)Orders[seat]++ ? 0 : 1;
            }
        }

        public void Save(BitWriter w)
        {
            Game.Save(w);
            foreach (int n in Presses) w.Write(n);
            foreach (int n in Orders) w.Write(n);
            w.Write(Disorders);
        }

        public void Load(BitReader r)
        {
            Game.Load(r);
            for (int seat = 0; seat < Coins.Seats; seat++) Presses[seat] = r.ReadInt();
            for (int seat = 0; seat < Coins.Seats; seat++) Orders[seat] = r.ReadInt();
            Disorders = r.ReadInt();
        }
    }

    /// <summary>Random controls. Each order carries its number in its lowest byte.</summary>
    sealed class Hands
    {
        Controls controls = new Controls { Drops = new Slice<Vec2>() };
        Rand dice;

        public Hands(int seed) => dice = new Rand((ulong)seed);

        public int Presses { get; private set; }

        public int Orders { get; private set; }

        public Controls Next(bool commands)
        {
            if (dice.Below(15) == 0) (controls.X, controls.Y) = ((int)dice.Below(3) - 1, (int)dice.Below(3) - 1);
            controls.Dash = commands && dice.Below(30) == 0;
            Presses += controls.Dash ? 1 : 0;
            controls.Drops.Clear();
            for (int n = commands && dice.Below(40) == 0 ? 5 : 0; n > 0; n--) controls.Drops.Add(new Vec2(Fixed.FromRaw((byte)Orders++), dice.NextFixed() * 4));
            return controls;
        }
    }

    /// <summary>A client that plays Tally at random, draws it, and keeps its events.</summary>
    sealed class Bot
    {
        readonly Dictionary<ulong, Phase> events = new Dictionary<ulong, Phase>();

        public Bot(Ticket ticket, ClientOptions options = null, long wrongAt = 0)
        {
            (Ticket, Hands) = (ticket, new Hands(ticket.Seat));
            Client = new FrameClient<Tally, Controls>(Coins.Info, ticket, () => new Tally { WrongAt = wrongAt }, options);
        }

        public Ticket Ticket { get; }

        public Hands Hands { get; }

        public FrameClient<Tally, Controls> Client { get; }

        /// <summary>Whether it presses and gives orders, until shortly before the end.</summary>
        public bool GivesCommands { get; set; }

        public long Tick => Client.ConfirmedTick;

        public int ConfirmedEvents => events.Values.Count(phase => phase == Phase.Confirmed);

        public static JoinRequest Request(string match, int seconds, Mode mode = Mode.Rollback) =>
            new JoinRequest { Match = match, Mode = mode, Options = new[] { (byte)seconds } };

        public static ulong Hash(IState state)
        {
            var w = new BitWriter();
            state.Save(w);
            return XxHash64.Of(w.Span);
        }

        /// <summary>Checks that a client finished on the server's hash.</summary>
        public static void Agrees<TState>(FrameClient<TState, Controls> client) where TState : class, IGame<Controls>
        {
            Outcome outcome = client.Status.Outcome;
            Equal(client.Error, null, "error");
            Equal((outcome?.Ending, outcome?.Tick, outcome?.Hash), (Ending.Finished, client.ConfirmedTick, Hash(client.Confirmed)), $"the end for seat {client.Seat}");
        }

        public bool Update()
        {
            bool running = Client.Update(Hands.Next(GivesCommands && Client.Status.Stage == Stage.Playing && Client.To.Game.TicksLeft > 90));
            if (Client.From != null)
            {
                That(Client.From.Game.TicksLeft - Client.To.Game.TicksLeft is 0 or 1, "the two states are a tick apart");
                That(Client.Fraction >= 0 && Client.Fraction <= 1, "the fraction is one");
            }
            while (Client.TryGetEvent(out MatchEvent e))
            {
                bool open = events.TryGetValue(e.Key, out Phase before) && before == Phase.Predicted;
                That(e.Phase == Phase.Predicted ? !events.ContainsKey(e.Key) : open, "an event is predicted once, and then settled once");
                events[e.Key] = e.Phase;
            }
            return running;
        }
    }
}
