using System;
using System.IO;

namespace Instep
{
    /// <summary>Plays a recorded log again.</summary>
    internal sealed class Rerun<TState, TInput> where TState : class, IGame<TInput> where TInput : struct, IInput
    {
        public readonly StateFactory<TState, TInput> States;
        public readonly Simulation<TState, TInput> Simulation;

        readonly RecordFile file;
        readonly BitReader unread = new BitReader();
        readonly Func<int, Entry> entryOf;
        readonly ArraySegment<byte> key;
        Log? log;

        /// <summary>The key says where the file's log starts, and is empty for the start of the match. It has no state until Restart.</summary>
        public Rerun(RecordFile file, Func<TState> create, ArraySegment<byte> key = default)
        {
            (this.file, this.key, States) = (file, key, new StateFactory<TState, TInput>(create, () => file.Setup));
            Simulation = new Simulation<TState, TInput>(file.Setup, States);
            entryOf = seat => log!.At(Simulation.Tick, seat);
        }

        public bool Ended => Simulation.Last.Result != null;

        /// <summary>Goes on from a seek point, or from Init if that is empty.</summary>
        public void Restart(in SeekPoint point)
        {
            Simulation.Reset(point.Tick, point.Packed.Count == 0 ? States.SavedInitial() : Unpack(point.Packed));
            if (log?.First > point.Tick + 1) log = null; // decoding is cheap, so it starts again from the top
        }

        /// <summary>Plays one tick, and reports false at the end of the game or of the log.</summary>
        public bool Next()
        {
            if (Ended || !ReadPast(Simulation.Tick)) return false;
            Simulation.Step(entryOf);
            return true;
        }

        public static byte[] Unpack(ArraySegment<byte> packed)
        {
            try
            {
                return Snapshot.Unpack(packed);
            }
            catch (InvalidDataException e)
            {
                throw RecordFile.Unreadable("A state in the file is damaged.", e);
            }
        }

        bool ReadPast(long tick)
        {
            try
            {
                if (log == null) unread.Reset(file.Log);
                log ??= new Log(file.Setup.Seats, key);
                BitReader.Require(log.Horizon <= tick);
                for (log.Forget(tick); log.Final <= tick && unread.BitsLeft > 0; log.Forget(tick)) log.Read(unread.ReadBlob(Limits.Block));
                return log.Final > tick;
            }
            catch (InvalidDataException e)
            {
                log = null;
                throw RecordFile.Unreadable($"The log is damaged near tick {tick}.", e);
            }
        }
    }
}
