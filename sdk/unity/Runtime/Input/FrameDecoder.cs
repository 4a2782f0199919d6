namespace Instep
{
    /// <summary>Turns the log's entries into the frames that Step takes.</summary>
    internal sealed class FrameDecoder<TInput> where TInput : struct, IInput
    {
        readonly InputCodec<TInput> codec = new InputCodec<TInput>();
        readonly BitWriter guess = new BitWriter();
        readonly Frame<TInput> frame;
        readonly int tickRate;
        TInput held;

        public FrameDecoder(in Setup setup) => (frame, tickRate) = (new Frame<TInput>(setup.Seats), setup.TickRate);

        /// <summary>Fills in a missing input, without presses or orders. The bytes are good until the next call.</summary>
        public Entry Resolve(Entry entry, int seat, IGuess<TInput>? game)
        {
            if (entry.Age == 0) return entry;
            codec.Decode(ref held, game != null || entry.Age <= tickRate / 4 ? entry.Input : default);
            codec.EncodeHeld(held, guess);
            if (game != null)
            {
                codec.Decode(ref held, guess.Bytes);
                codec.EncodeHeld(game.Guess(seat, held, entry.Age), guess);
            }
            (entry.Input, entry.Age) = (guess.Bytes, 0);
            return entry;
        }

        /// <summary>The frame of a tick whose missing inputs have been filled in.</summary>
        public Frame<TInput> Decode(long tick, Row row)
        {
            (frame.Tick, frame.Result) = (tick, null);
            frame.Events.Resize(0);
            for (int seat = 0; seat < frame.Seats.Length; seat++)
            {
                Entry entry = row[seat];
                codec.Decode(ref frame.Inputs[seat], entry.Input);
                (frame.Seats[seat], frame.Joiners[seat]) = (entry.Presence, entry.Player);
            }
            return frame;
        }
    }
}
