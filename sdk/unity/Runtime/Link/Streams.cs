using System;

namespace Instep
{
    /// <summary>A byte stream whose old part can be cut off. Offsets count from the first byte ever.</summary>
    internal sealed class Tape
    {
        const int Usual = 4 << 10, KeepSpare = 256 << 10; // an emptied buffer that is larger is freed

        byte[] buffer = new byte[Usual];
        long origin, start; // the offsets of buffer[0], and of the oldest byte held

        public long End { get; private set; }

        public ArraySegment<byte> Slice(long from, long to) => new ArraySegment<byte>(buffer, (int)(from - origin), (int)(to - from));

        /// <summary>Stores bytes at an offset, which may leave a hole before them.</summary>
        public void Put(long at, ReadOnlySpan<byte> bytes)
        {
            long end = Math.Max(End, at + bytes.Length);
            if (end - origin > buffer.Length)
            {
                byte[] roomy = 2 * (end - start) > buffer.Length ? new byte[2 * (end - start)] : buffer;
                Buffer.BlockCopy(buffer, (int)(start - origin), roomy, 0, (int)(End - start));
                (buffer, origin) = (roomy, start);
            }
            End = end;
            bytes.CopyTo(Slice(at, End));
        }

        /// <summary>Forgets the bytes before an offset.</summary>
        public void Cut(long offset)
        {
            start = offset;
            if (start == End && buffer.Length > KeepSpare) (buffer, origin) = (new byte[Usual], start);
        }
    }

    /// <summary>Delivers bytes reliably and in order.</summary>
    internal sealed class Sender
    {
        const int MaxSpan = 1120, MaxSpans = 1024, SegmentHead = 2 + 6;
        // A packet is acknowledged only if all of it finds room, so a byte far ahead must not travel with an old one.
        const int MaxStride = 4 << 10;

        readonly Tape tape = new Tape();
        readonly Deque<Span> spans = new Deque<Span>(64);
        readonly BitWriter length = new BitWriter();
        readonly FrameKind kind;
        long next; // the first byte never sent
        long from, to; // the segment that Fill is gathering from neighbouring spans

        public Sender(FrameKind kind) => this.kind = kind;

        /// <summary>The offset after the newest byte.</summary>
        public long End => tape.End;

        /// <summary>The offset of the first byte that may not have arrived.</summary>
        public long Acked => spans.Count == 0 ? next : spans[0].From;

        /// <summary>Whether any bytes have been sent and not acknowledged.</summary>
        public bool InFlight => spans.Count > 0;

        bool Fresh => next < tape.End && spans.Count < MaxSpans;

        public void Write(ReadOnlySpan<byte> bytes) => tape.Put(tape.End, bytes);

        public void WriteMessage(ReadOnlySpan<byte> message)
        {
            length.Clear();
            length.WriteVarint(message.Length);
            Write(length.Span);
            Write(message);
        }

        /// <summary>Whether anything is new, or has waited since before overdue.</summary>
        public bool Due(long overdue)
        {
            for (int i = 0; i < spans.Count; i++)
            {
                if (!spans[i].Acked && spans[i].SentAt < overdue) return true;
            }
            return Fresh;
        }

        /// <summary>Makes all that is unacknowledged go again with the next packet.</summary>
        public void ResendAll()
        {
            for (int i = 0; i < spans.Count; i++) spans[i].SentAt = long.MinValue;
        }

        public void Ack(Window acks)
        {
            for (int i = 0; i < spans.Count; i++)
            {
                ref Span span = ref spans[i];
                span.Acked = span.Acked || acks.Meets(span.First, span.Carriers);
            }
            while (spans.Count > 0 && spans[0].Acked) spans.Drop();
            tape.Cut(Acked);
        }

        /// <summary>Adds to a packet the spans that fit and are overdue or were sent fewer than copies times, and then new bytes.</summary>
        public void Fill(BitWriter packet, long number, int copies, long now, long overdue)
        {
            from = to = 0;
            for (int i = 0; i < spans.Count; i++)
            {
                ref Span span = ref spans[i];
                bool wanted = (span.Copies < copies && number - span.First < 64) || span.SentAt < overdue;
                if (!span.Acked && wanted && span.To - span.From <= Room(packet, span.From)) Take(packet, ref span, number, now);
            }
            long size = Math.Min(Room(packet, next), MaxSpan);
            if (Fresh && size > 0)
            {
                spans.Push() = new Span { From = next, To = next = Math.Min(next + size, tape.End), First = number };
                Take(packet, ref spans.Last, number, now);
            }
            Emit(packet);
        }

        /// <summary>Adds the span that was sent last to an empty packet.</summary>
        public void AddNewest(BitWriter packet)
        {
            (from, to) = (spans.Last.From, spans.Last.To);
            Emit(packet);
        }

        long Room(BitWriter packet, long at) => from != to && at - from > MaxStride ? 0 :
            Limits.Packet - Cipher.TagSize - packet.Length - (to - from) - SegmentHead * (at != to && from != to ? 2 : 1);

        void Take(BitWriter packet, ref Span span, long number, long now)
        {
            if (span.From != to)
            {
                Emit(packet);
                from = span.From;
            }
            to = span.To;
            if (number - span.First >= 64) (span.First, span.Carriers) = (number, 0);
            span.Carriers |= 1UL << (int)(number - span.First);
            span.SentAt = now;
            span.Copies++;
        }

        void Emit(BitWriter packet)
        {
            if (from == to) return;
            packet.WriteVarint(((to - from) << 3) | (long)kind);
            packet.WriteVarint(from);
            packet.WriteBytes(tape.Slice(from, to));
        }

        /// <summary>A piece of the stream that is sent and acknowledged as one.</summary>
        struct Span
        {
            public long From, To, SentAt;
            public long First; // a packet that carried it
            public ulong Carriers; // bit i: packet First + i carried it too
            public int Copies;
            public bool Acked;
        }
    }

    /// <summary>Puts a stream of messages back in order.</summary>
    internal sealed class Receiver
    {
        const int MaxIslands = 512;

        readonly Tape tape = new Tape();
        readonly Slice<(long From, long To)> islands = new Slice<(long, long)>(8); // what has come beyond a gap
        readonly BitReader reader = new BitReader();
        readonly int limit;
        long read, whole; // the first byte not yet taken, and the first not yet here

        /// <summary>What is beyond the limit goes unacknowledged, and so comes again.</summary>
        public Receiver(int limit) => this.limit = limit;

        /// <summary>Stores as much of a segment as there is room for, and reports whether that is all.</summary>
        public bool Put(long offset, ReadOnlySpan<byte> bytes)
        {
            long last = offset + bytes.Length, from = Math.Max(offset, whole), to = Math.Min(last, read + limit);
            if (to <= from || (from > whole && islands.Count == MaxIslands)) return last <= from;
            tape.Cut(read);
            tape.Put(from, bytes.Slice((int)(from - offset), (int)(to - from)));
            for (int i = islands.Count - 1; i >= 0; i--)
            {
                var island = islands[i];
                if (island.To < from || island.From > to) continue;
                (from, to) = (Math.Min(from, island.From), Math.Max(to, island.To));
                islands.RemoveAt(i);
            }
            if (from == whole) whole = to;
            else islands.Add((from, to));
            return last <= read + limit;
        }

        /// <summary>Takes the next whole message, which is good until the next packet.</summary>
        public bool TryRead(out ArraySegment<byte> message)
        {
            const int maxVarint = 5;
            message = default;
            ArraySegment<byte> unread = tape.Slice(read, whole);
            int last = 0;
            while (last < unread.Count && unread[last] >= 0x80) BitReader.Require(++last < maxVarint);
            if (last == unread.Count) return false;
            int length = (int)reader.Reset(unread).ReadVarint(limit - maxVarint);
            if (length > reader.BitsLeft / 8) return false;
            message = reader.ReadAligned(length);
            read += last + 1 + length;
            return true;
        }
    }
}
