using System;

namespace Instep
{
    /// <summary>A StateSync view as a delta, or a piece of one.</summary>
    internal struct Update
    {
        public long Tick;
        public int Newer, Older; // the ages of its baselines in ticks; Older may be 0 for none
        public bool Verified; // every own input up to Tick is in it, or never will be
        public ArraySegment<byte> Delta;
    }

    /// <summary>
    /// Puts the fragments of the last few updates together. After the pieces of the delta, parity piece k is
    /// the XOR of those whose index is k modulo the parity count, and makes up for the loss of any one of these.
    /// </summary>
    internal sealed class Joiner
    {
        const int PieceSize = 1080, MaxPieces = 128;

        readonly Partial[] partials = { new Partial(), new Partial(), new Partial(), new Partial() };

        /// <summary>Reads a Fragment message, and reports whether it completes an update, which is good until the next call.</summary>
        public bool Add(BitReader r, out Update update)
        {
            update = new Update { Tick = r.ReadTick(), Newer = (int)r.ReadVarint(int.MaxValue), Older = (int)r.ReadVarint(int.MaxValue), Verified = r.ReadFlag() };
            int size = (int)r.ReadVarint(PieceSize * MaxPieces), parity = (int)r.ReadVarint(MaxPieces), index = (int)r.ReadVarint(2 * MaxPieces);
            ArraySegment<byte> piece = r.ReadBlob(PieceSize);
            Partial slot = partials[0];
            foreach (Partial other in partials)
            {
                if (other.Tick == update.Tick || (slot.Tick != update.Tick && other.Tick < slot.Tick)) slot = other;
            }
            slot.Expect(update.Tick, size, parity);
            return slot.Add(index, piece, out update.Delta);
        }

        sealed class Partial
        {
            readonly Slice<byte> bytes = new Slice<byte>();
            readonly Slice<bool> have = new Slice<bool>();
            int size, parity, pieces, missing;

            public long Tick { get; private set; } = -1;

            public void Expect(long tick, int newSize, int newParity)
            {
                if (tick == Tick && newSize == size && newParity == parity) return;
                (Tick, size, parity) = (tick, newSize, newParity);
                missing = pieces = Math.Max(1, (size + PieceSize - 1) / PieceSize);
                bytes.Resize((pieces + parity) * PieceSize);
                have.Resize(pieces + parity);
                bytes.Span.Clear();
                have.Span.Clear();
            }

            public bool Add(int index, Span<byte> piece, out ArraySegment<byte> delta)
            {
                delta = new ArraySegment<byte>(bytes.Items, 0, size);
                if (missing == 0 || index >= have.Count || have[index]) return false;
                Mix(index, piece);
                have[index] = true;
                if (index < pieces) missing--;
                if (parity > 0) Repair(index < pieces ? index % parity : index - pieces);
                return missing == 0;
            }

            /// <summary>Rebuilds the piece of a parity group that is missing, if only one is.</summary>
            void Repair(int group)
            {
                int lost = -1, count = 0;
                for (int i = group; i < pieces; i += parity)
                {
                    if (!have[i]) (lost, count) = (i, count + 1);
                }
                if (count != 1 || !have[pieces + group]) return;
                Mix(lost, Piece(pieces + group));
                for (int i = group; i < pieces; i += parity)
                {
                    if (i != lost) Mix(lost, Piece(i));
                }
                have[lost] = true;
                missing--;
            }

            Span<byte> Piece(int index) => bytes.Span.Slice(index * PieceSize, PieceSize);

            void Mix(int index, Span<byte> piece)
            {
                Span<byte> into = Piece(index);
                for (int i = 0; i < piece.Length; i++) into[i] ^= piece[i];
            }
        }
    }
}
