using Instep;

namespace TagGame
{
    /// <summary>What a player does in one tick.</summary>
    public struct Controls : IInput
    {
        public int X, Y;
        public bool Dash;

        public void Describe(InputCoder c)
        {
            X = c.Int(X, -1, 1);
            Y = c.Int(Y, -1, 1);
            Dash = c.Bool(Dash, press: 1); // a press lands in exactly one tick
        }
    }

    public struct Runner : IDescribed
    {
        public bool Playing;
        public Vec2 Pos;
        public int Recharge, TicksAsIt;

        public void Describe(StateCoder c)
        {
            c.Field("Playing", ref Playing, FieldTag.Snap); // a runner who joins appears, and does not slide in
            c.Field("Pos", ref Pos);
            c.Field("Recharge", ref Recharge);
            c.Field("TicksAsIt", ref TicksAsIt);
        }
    }

    /// <summary>The whole state, and the rules. They run on every machine and must agree, so they use Fixed for floats and Rand for chance.</summary>
    public sealed class Rules : Game<Controls>, IBot<Controls>
    {
        public const int Seats = 4, TickRate = 30, Reach = 8, Length = 60 * TickRate;
        public const ushort Tagged = 1;

        public static readonly GameInfo Info = GameInfo.For(new Rules(), "starter", version: "1", Seats, TickRate);

        public Runner[] Runners = new Runner[Seats];
        public int It, Truce; // the seat that chases, and the ticks until it may tag
        Rand dice;

        /// <summary>List every field here. The tests name any that you forget.</summary>
        public override void Describe(StateCoder c)
        {
            c.Field("Runners", ref Runners);
            c.Field("It", ref It);
            c.Field("Truce", ref Truce);
            c.Field("dice", ref dice);
        }

        public override void Init(Setup setup) => dice = new Rand(setup.Seed);

        public override void Step(Frame<Controls> frame)
        {
            for (int seat = 0; seat < Seats; seat++)
            {
                if (frame.Seats[seat] == Presence.Joined) Runners[seat] = new Runner { Playing = true, Pos = new Vec2(Reach / 2, 0).Rotate(dice.NextAngle()) };
                if (frame.Seats[seat] == Presence.Left) Runners[seat] = default;
                if (Runners[seat].Playing) Run(ref Runners[seat], frame.Inputs[seat], seat == It);
            }
            if (!Runners[It].Playing) It = (It + 1) % Seats;
            else Chase(frame);
            if (frame.Tick == Length) frame.End(new[] { Winner() });
        }

        /// <summary>Plays the other seats offline and in tests: it runs at the nearest runner, or away from It.</summary>
        public Controls Bot(int seat, ref Rand luck)
        {
            Vec2 way = seat == It ? Runners[Nearest()].Pos - Runners[seat].Pos : Runners[seat].Pos - Runners[It].Pos;
            return new Controls { X = way.X > 0 ? 1 : -1, Y = way.Y > 0 ? 1 : -1, Dash = luck.Below(40) == 0 };
        }

        static void Run(ref Runner runner, Controls controls, bool isIt)
        {
            if (runner.Recharge > 0) runner.Recharge--;
            else if (controls.Dash) runner.Recharge = TickRate;
            Fixed speed = Fixed.Ratio(runner.Recharge > TickRate - 5 ? 12 : isIt ? 5 : 4, 20);
            Vec2 to = runner.Pos + new Vec2(controls.X, controls.Y).Unit() * speed;
            runner.Pos = new Vec2(to.X.Clamp(-Reach, Reach), to.Y.Clamp(-Reach, Reach));
        }

        void Chase(Frame<Controls> frame)
        {
            int prey = Nearest();
            if (prey == It) return; // nobody else is here
            Runners[It].TicksAsIt++;
            if (Truce > 0) Truce--;
            if (Truce > 0 || Distance(prey) >= 1) return;
            (It, Truce) = (prey, TickRate);
            frame.Emit(new GameEvent { Kind = Tagged, Subject = (uint)prey });
        }

        int Nearest()
        {
            int nearest = It;
            for (int seat = 0; seat < Seats; seat++)
            {
                if (seat != It && Runners[seat].Playing && (nearest == It || Distance(seat) < Distance(nearest))) nearest = seat;
            }
            return nearest;
        }

        Fixed Distance(int seat) => (Runners[seat].Pos - Runners[It].Pos).Len();

        byte Winner()
        {
            int best = It;
            for (int seat = 0; seat < Seats; seat++)
            {
                if (Runners[seat].Playing && Runners[seat].TicksAsIt < Runners[best].TicksAsIt) best = seat;
            }
            return (byte)best;
        }
    }
}
