using System;
using System.Threading;

namespace Instep
{
    /// <summary>Plays a seat on a server as the bots of an offline match do: by the game's <see cref="IBot{TInput}"/>, or else at random.</summary>
    internal static class BotPlayer
    {
        static readonly TimeSpan UpdateEvery = TimeSpan.FromMilliseconds(4);

        /// <returns>The outcome that the server announced, or null if it could not be reached at the end.</returns>
        public static Outcome? Play<TState, TInput>(FrameClient<TState, TInput> client) where TState : class, IGame<TInput> where TInput : struct, IInput
        {
            var seating = new Seating<TInput>(new Setup((ulong)Guid.NewGuid().GetHashCode(), client.Seat + 1, 0));
            seating.Join(client.Seat, "", null, bot: true);
            var (codec, held) = (new InputCodec<TInput>(), new BitWriter());
            (TInput input, long chosenAt) = (default, -1);
            while (client.Update(input))
            {
                Thread.Sleep(UpdateEvery);
                if (client.Status.Stage == Stage.Playing && client.Tick > chosenAt)
                {
                    chosenAt = client.Tick;
                    seating.PlayBots(client.To as IBot<TInput>);
                    codec.Decode(ref input, seating.InputOf(client.Seat).Bytes);
                }
                else
                {
                    // A bot chooses once a tick, and a press that is given again is another press.
                    codec.EncodeHeld(input, held);
                    codec.Decode(ref input, held.Bytes);
                }
            }
            return client.Status.Outcome ?? (client.Error == null ? null : throw client.Error);
        }
    }
}
