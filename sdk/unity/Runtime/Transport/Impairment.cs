using System;
using System.Collections.Generic;
using static Instep.Durations;

namespace Instep
{
    /// <summary>Makes a real client's link worse, both ways, to see how a game feels on it. Changes take effect at once.</summary>
    [Serializable]
    public sealed class Impairment
    {
        /// <summary>Milliseconds that are added to the round trip.</summary>
        public int RttMs;
        /// <summary>Each packet takes up to so many milliseconds more or less.</summary>
        public int JitterMs;
        /// <summary>The packets in a hundred that are lost, each way.</summary>
        public float LossPercent;
        /// <summary>Nothing passes, and the client looks for no other way.</summary>
        public bool Cut;

        /// <summary>Takes the values of another.</summary>
        public void CopyFrom(Impairment other) => (RttMs, JitterMs, LossPercent, Cut) = (other.RttMs, other.JitterMs, other.LossPercent, other.Cut);
    }

    /// <summary>Holds back and loses the packets of one direction.</summary>
    internal sealed class DelayLine
    {
        const int MaxHeld = 4096;

        readonly List<(long Due, BitWriter Packet)> held = new List<(long, BitWriter)>(); // by time
        readonly Stack<BitWriter> spare = new Stack<BitWriter>();
        Rand dice = new Rand((ulong)Guid.NewGuid().GetHashCode());

        /// <summary>Reports true if the packet is to pass at once.</summary>
        public bool Admit(long now, ArraySegment<byte> packet, Impairment? link)
        {
            if (link == null) return true;
            if (link.Cut || 100 * (double)dice.NextFixed() < link.LossPercent || held.Count == MaxHeld) return false;
            long due = now + link.RttMs * Ms / 2 + (long)((2 * (double)dice.NextFixed() - 1) * link.JitterMs * Ms);
            if (due <= now) return true;
            BitWriter copy = spare.Count > 0 ? spare.Pop() : new BitWriter(Limits.Packet);
            copy.Set(packet);
            int at = held.Count;
            while (at > 0 && held[at - 1].Due > due) at--;
            held.Insert(at, (due, copy));
            return false;
        }

        /// <summary>Takes a packet that is due by a time. It is good until the next Admit.</summary>
        public bool TryTake(long by, out ArraySegment<byte> packet, out long due)
        {
            (packet, due) = (default, 0);
            if (held.Count == 0 || held[0].Due > by) return false;
            (packet, due) = (held[0].Packet.Bytes, held[0].Due);
            spare.Push(held[0].Packet);
            held.RemoveAt(0);
            return true;
        }
    }
}
