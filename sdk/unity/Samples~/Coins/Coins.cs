using Instep;

namespace CoinsSample
{
    /// <summary>What a player does in one tick.</summary>
    public struct Controls : IInput
    {
        public int X, Y; // held
        public bool Dash; // a press
        public Slice<Vec2> Drops; // orders: where to drop a coin

        public void Describe(InputCoder c)
        {
            X = c.Int(X, -1, 1);
            Y = c.Int(Y, -1, 1);
            Dash = c.Bool(Dash, press: 1);
            Drops = c.Queue(Drops, 2, (order, at) => new Vec2(order.Fixed(at.X), order.Fixed(at.Y)));
        }
    }

    public struct Runner : IDescribed
    {
        public bool Playing;
        public Vec2 Pos;
        public int Dash, Score;

        public void Describe(StateCoder c)
        {
            c.Field("Playing", ref Playing, FieldTag.Snap); // a runner who joins or leaves does not slide
            c.Field("Pos", ref Pos);
            c.Field("Dash", ref Dash);
            c.Field("Score", ref Score);
        }
    }

    /// <summary>Up to four runners race for coins until the time is up. The server knows nothing of this class.</summary>
    public sealed class Coins : Game<Controls>, IBot<Controls>
    {
        public const int Seats = 4, MaxCoins = 16, Reach = 8;
        public const ushort PickedUp = 1;

        public static readonly GameInfo Info = GameInfo.For(new Coins(), "coins", "1", Seats, tickRate: 30);

        public Runner[] Runners = new Runner[Seats];
        public Slice<Vec2> Loose = new Slice<Vec2>(MaxCoins);
        public int TicksLeft;
        Rand dice;

        public override void Describe(StateCoder c)
        {
            c.Field("Runners", ref Runners, length: Seats);
            c.Field("Loose", ref Loose, FieldTag.NoBlend);
            c.Field("TicksLeft", ref TicksLeft);
            c.Field("dice", ref dice);
        }

        /// <summary>The options are one byte, the match's length in seconds, or none for two minutes.</summary>
        public override void Init(Setup setup)
        {
            dice = new Rand(setup.Seed);
            TicksLeft = setup.TickRate * (setup.Options.IsEmpty ? 120 : setup.Options.ToArray()[0]);
        }

        public override void Step(Frame<Controls> frame)
        {
            for (int seat = 0; seat < frame.Seats.Length; seat++)
            {
                ref Runner runner = ref Runners[seat];
                if (frame.Seats[seat] is Presence.Joined or Presence.Left) runner = new Runner { Playing = frame.Seats[seat] == Presence.Joined };
                if (!runner.Playing) continue;
                Run(ref runner, frame.Inputs[seat]);
                PickUp(ref runner, seat, frame);
            }
            if (Loose.Count == 0) Loose.Add(new Vec2(dice.NextFixed() * Reach, 0).Rotate(dice.NextAngle()));
            if (--TicksLeft <= 0) frame.End(new[] { Leader() });
        }

        /// <summary>Runs to the nearest coin. It plays the other seats of an offline match.</summary>
        public Controls Bot(int seat, ref Rand luck)
        {
            Vec2 way = default;
            for (int i = 0; i < Loose.Count; i++)
            {
                Vec2 toCoin = Loose[i] - Runners[seat].Pos;
                if (i == 0 || toCoin.Len() < way.Len()) way = toCoin;
            }
            return new Controls { X = Towards(way.X), Y = Towards(way.Y), Dash = luck.Below(60) == 0 };
        }

        void Run(ref Runner runner, Controls controls)
        {
            if (controls.Dash) runner.Dash = 6;
            else if (runner.Dash > 0) runner.Dash--;
            runner.Pos = Inside(runner.Pos + new Vec2(controls.X, controls.Y).Unit() * Fixed.Ratio(runner.Dash > 0 ? 3 : 1, 5));
            foreach (Vec2 drop in controls.Drops)
            {
                if (Loose.Count < MaxCoins) Loose.Add(Inside(drop));
            }
        }

        void PickUp(ref Runner runner, int seat, Frame<Controls> frame)
        {
            for (int i = Loose.Count - 1; i >= 0; i--)
            {
                if ((Loose[i] - runner.Pos).Len() >= 1) continue;
                frame.Emit(new GameEvent { Kind = PickedUp, Subject = (uint)seat, Value = ++runner.Score });
                Loose.RemoveAt(i);
            }
        }

        byte Leader()
        {
            byte leader = 0;
            for (byte seat = 1; seat < Seats; seat++)
            {
                if (Runners[seat].Score > Runners[leader].Score) leader = seat;
            }
            return leader;
        }

        static int Towards(Fixed distance) => distance > Fixed.Half ? 1 : distance < -Fixed.Half ? -1 : 0;

        static Vec2 Inside(Vec2 at) => new Vec2(at.X.Clamp(-Reach, Reach), at.Y.Clamp(-Reach, Reach));
    }
}
