using System;

namespace Instep
{
    /// <summary>The seats of a match with no server: who is in each, and what they do in the next tick.</summary>
    internal sealed class Seating<TInput> where TInput : struct, IInput
    {
        readonly InputCodec<TInput> codec = new InputCodec<TInput>();
        readonly Sample sample = new Sample();
        readonly byte[] noise = new byte[Limits.Input];
        readonly Seat[] seats;
        Rand dice;
        TInput random;

        public Seating(in Setup setup)
        {
            (seats, dice) = (new Seat[setup.Seats], new Rand(~setup.Seed));
            for (int i = 0; i < seats.Length; i++) seats[i] = new Seat();
            EntryOf = Entry;
        }

        public Func<int, Entry> EntryOf { get; }

        public Presence this[int seat] => At(seat).Presence;

        public bool IsBot(int seat) => At(seat).IsBot;

        public void Join(int seat, string player, byte[]? data, bool bot)
        {
            Seat taken = At(seat);
            if (taken.Presence != Presence.Empty) throw new InvalidOperationException($"Seat {seat} is taken: call Leave and Step first.");
            (taken.Presence, taken.Player, taken.IsBot) = (Presence.Joined, new Player(player, data ?? Array.Empty<byte>()), bot);
        }

        public void Leave(int seat) => Change(seat, Presence.Left);

        public void SetAway(int seat, bool away) => Change(seat, away ? Presence.Away : Presence.Present);

        /// <summary>The bytes of a seat's next input.</summary>
        public BitWriter InputOf(int seat) => At(seat).Input;

        /// <summary>Sets a seat's next input. It is clamped to its ranges, and orders past a queue's max are dropped.</summary>
        public void Give(int seat, in TInput input)
        {
            codec.Split(input, sample);
            sample.ComposeAll(At(seat).Input);
        }

        /// <summary>Lets the bots choose. Without a game that plays, they hold a random input for a few ticks at a time.</summary>
        public void PlayBots(IBot<TInput>? game)
        {
            for (int seat = 0; seat < seats.Length; seat++)
            {
                if (!seats[seat].IsBot || seats[seat].Presence == Presence.Empty) continue;
                if (game != null) Give(seat, game.Bot(seat, ref dice));
                else if (dice.Below(8) == 0) Give(seat, Random());
                else ReleasePresses(seats[seat].Input);
            }
        }

        /// <summary>Moves on, after a tick has been played.</summary>
        public void Advance()
        {
            foreach (Seat seat in seats)
            {
                seat.Presence = seat.Presence == Presence.Joined ? Presence.Present : seat.Presence == Presence.Left ? Presence.Empty : seat.Presence;
            }
        }

        Entry Entry(int index)
        {
            Seat seat = seats[index];
            bool plays = seat.Presence is Presence.Joined or Presence.Present;
            return new Entry { Presence = seat.Presence, Input = plays ? seat.Input.Bytes : default, Player = seat.Presence == Presence.Joined ? seat.Player : default };
        }

        TInput Random()
        {
            for (int at = 0; at < noise.Length; at += 8) BitConverter.TryWriteBytes(noise.AsSpan(at), dice.Next());
            codec.Decode(ref random, noise);
            return random;
        }

        void ReleasePresses(BitWriter input)
        {
            codec.Decode(ref random, input.Bytes);
            codec.EncodeHeld(random, input);
        }

        void Change(int seat, Presence to)
        {
            if (!(this[seat] is Presence.Present or Presence.Away)) throw new InvalidOperationException($"Seat {seat} is {this[seat]}: it needs a player who has played a tick.");
            seats[seat].Presence = to;
        }

        Seat At(int seat) => (uint)seat < seats.Length ? seats[seat] : throw new ArgumentOutOfRangeException(nameof(seat), seat, $"The game has seats 0 to {seats.Length - 1}.");

        sealed class Seat
        {
            public readonly BitWriter Input = new BitWriter();
            public Presence Presence;
            public Player Player;
            public bool IsBot;
        }
    }
}
