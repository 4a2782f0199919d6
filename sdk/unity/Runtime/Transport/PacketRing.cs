using System;

namespace Instep
{
    /// <summary>Passes packets, with their times, from one thread to another. When it is full, new ones are dropped.</summary>
    internal sealed class PacketRing
    {
        const int Slots = 256;
        const int SlotSize = Limits.Packet + 1; // so that the link sees an oversized packet as such

        readonly byte[] packets = new byte[Slots * SlotSize];
        readonly (long At, int Length)[] arrivals = new (long, int)[Slots];
        volatile int written, read; // slot `written` is the writer's own
        bool lent; // the reader still has slot `read`

        /// <summary>Where the writer puts its next packet.</summary>
        public ArraySegment<byte> Space => new ArraySegment<byte>(packets, written * SlotSize, SlotSize);

        public void Commit(int length)
        {
            arrivals[written] = (Scheduler.Now, length);
            if ((written + 1) % Slots != read) written = (written + 1) % Slots;
        }

        /// <summary>The packet is good until the next call.</summary>
        public bool TryTake(out ArraySegment<byte> packet, out TimeSpan waited)
        {
            if (lent) read = (read + 1) % Slots;
            lent = read != written;
            packet = lent ? new ArraySegment<byte>(packets, read * SlotSize, arrivals[read].Length) : default;
            waited = lent ? Durations.ToTimeSpan(Scheduler.Now - arrivals[read].At) : default;
            return lent;
        }
    }
}
