using System;

namespace Instep
{
    /// <summary>What one seat does in one tick. Implement it on a struct whose default value means "nothing".</summary>
    public interface IInput
    {
        /// <summary>
        /// Lists the fields, for both reading and writing, as in <c>Move = c.Int(Move, -1, 1);</c>.
        /// Make the same calls in the same order every time, with any queues last.
        /// </summary>
        void Describe(InputCoder c);
    }

    /// <summary>Lists the fields of one element of a list or queue, and returns the element.</summary>
    public delegate T Describer<T>(InputCoder c, T item);

    /// <summary>
    /// Reads or writes the fields of an input. Each method takes a field's value and returns the value to keep.
    /// A field is <em>held</em>, like a stick, unless it has a press number above 0. Fields with the same number are one
    /// <em>press</em>, like a jump: it happens when any of them is not zero, lands in exactly one tick, and is never guessed.
    /// </summary>
    public sealed class InputCoder
    {
        const int MaxBits = 8 * Limits.Input;

        readonly BitReader reader = new BitReader();
        Sample? sample; // what is being written; null while reading
        BitWriter? layout; // gets each field's range, while the layout is being written
        int depth; // in lists
        int position, countBitsAhead; // while reading: bits taken, and those of the queue counts still to come
        bool full; // an order did not fit

        internal InputCoder() { }

        /// <summary>A field of one bit.</summary>
        public bool Bool(bool value, int press = 0) => UInt(value ? 1UL : 0, 1, press) == 1;

        /// <summary>A number in a range that includes 0, which sets its bits. A value outside is clamped.</summary>
        public int Int(int value, int min, int max, int press = 0) => (int)Int((long)value, min, max, press);

        /// <inheritdoc cref="Int(int, int, int, int)"/>
        public long Int(long value, long min, long max, int press = 0)
        {
            if (min > 0 || max < 0) throw new ArgumentException($"The range {min} to {max} must include 0, which is what an empty seat plays.");
            layout?.Write(min);
            layout?.Write(max);
            int width = Bits.Length((ulong)(max - min));
            ulong code = Number((ulong)Math.Clamp(value, min, max), width, press);
            if (sample != null) return value;
            return code <= (ulong)max ? (long)code : min == 0 ? max : Math.Max((long)(code | ~Bits.Mask(width)), min);
        }

        /// <summary>A number from 0 to max. A greater one is clamped.</summary>
        public ulong UInt(ulong value, ulong max, int press = 0)
        {
            layout?.WriteBits(max, 64);
            ulong code = Number(Math.Min(value, max), Bits.Length(max), press);
            return sample != null ? value : Math.Min(code, max);
        }

        /// <summary>A field of 64 bits.</summary>
        public Fixed Fixed(Fixed value, int press = 0) => new Fixed((long)Number((ulong)value.Raw, 64, press));

        /// <summary>A field of 32 bits.</summary>
        public Angle Angle(Angle value, int press = 0) => Instep.Angle.FromRaw((uint)Number(value.Raw, 32, press));

        /// <summary>
        /// A number that is added up, like a mouse's movement: a tick gets the total of what the Updates since the last one gave.
        /// What passes the range is carried over to the next tick. It is never guessed.
        /// </summary>
        public int Sum(int value, int min, int max) => (int)Sum((long)value, min, max);

        /// <inheritdoc cref="Sum(int, int, int)"/>
        public long Sum(long value, long min, long max) => AsSum(Int(value, min, max), value, min, max);

        /// <summary>A sum from 0 to max.</summary>
        public ulong Sum(ulong value, ulong max) => AsSum(UInt(value, max), (long)Math.Min(value, long.MaxValue), 0, (long)Math.Min(max, long.MaxValue));

        /// <summary>A sum of 64 bits.</summary>
        public Fixed Sum(Fixed value) => AsSum(Fixed(value), value.Raw, long.MinValue, long.MaxValue);

        /// <summary>A sum of 32 bits, which wraps.</summary>
        public Angle Sum(Angle value) => AsSum(Angle(value), (int)value.Raw, long.MinValue, long.MaxValue);

        /// <summary>A text of at most max bytes. A longer one is cut between characters.</summary>
        public Text Text(Text value, int max, int press = 0)
        {
            ReadOnlySpan<byte> text = value.Utf8;
            int start = Position, length = Count(Cut(text, max), max);
            Span<byte> read = stackalloc byte[sample == null ? length : 0];
            for (int i = 0; i < read.Length; i++) read[i] = (byte)Code(0, 8);
            sample?.Bits.WriteBytes(text.Slice(0, length));
            Note(start, Bits.Length((ulong)max), press, length > 0);
            return sample == null ? value.Or(read) : value;
        }

        /// <summary>A list of at most max elements. Any more are dropped.</summary>
        public Slice<T> List<T>(Slice<T>? items, int max, Describer<T> describe, int press = 0)
        {
            int start = Position, count = Count(items?.Count ?? 0, max);
            if (sample == null) (items ??= new Slice<T>()).Resize(count);
            for (int i = 0; i < count; i++) Element(items!, i, describe);
            Note(start, Bits.Length((ulong)max), press, count > 0);
            return items!;
        }

        /// <summary>Orders, at most max in a tick. Each lands once and in order; they spill into later ticks and never expire.</summary>
        public Slice<T> Queue<T>(Slice<T>? orders, int max, Describer<T> describe)
        {
            if (depth > 0) throw new InvalidOperationException("A queue cannot be inside a list or queue: use List there.");
            if (sample == null) return ReadQueue(orders ?? new Slice<T>(), max, describe);
            sample.Parts.Add(new Sample.Part { Start = Position, Width = Bits.Length((ulong)max), MaxOrders = max });
            for (int i = 0; i < orders?.Count; i++)
            {
                int start = Position;
                Element(orders, i, describe);
                sample.Orders.Add((sample.Parts.Count - 1, start, Position - start));
            }
            return orders!;
        }

        /// <summary>Orders that are dropped when they have waited for longer than ttl, as during an outage.</summary>
        public Slice<T> Queue<T>(Slice<T>? orders, int max, TimeSpan ttl, Describer<T> describe)
        {
            if (ttl <= TimeSpan.Zero) throw new ArgumentException("The ttl must be above 0.", nameof(ttl));
            Slice<T> kept = Queue(orders, max, describe);
            if (sample != null) sample.Parts[sample.Parts.Count - 1].Ttl = (long)(ttl.TotalSeconds * Durations.Second);
            return kept;
        }

        /// <summary>Marks the number that has just been coded as a sum.</summary>
        T AsSum<T>(T kept, long amount, long min, long max)
        {
            if (depth > 0) throw new InvalidOperationException("A sum cannot be inside a list or queue: give it a field of its own.");
            layout?.Write(true);
            if (sample == null) return kept;
            ref Sample.Part part = ref sample.Parts[sample.Parts.Count - 1];
            (part.IsSum, part.Amount, part.Min, part.Max) = (true, amount, min, max);
            return kept;
        }

        int Position => sample?.Bits.BitLength ?? position;

        internal void Write<T>(T input, Sample into) where T : struct, IInput
        {
            into.Clear();
            (sample, depth) = (into, 0);
            input.Describe(this);
        }

        /// <summary>Any bytes give a valid input, and missing ones read as zero.</summary>
        internal void Read<T>(ref T input, ArraySegment<byte> bytes, int countBits) where T : struct, IInput
        {
            reader.Reset(bytes);
            (sample, depth, position, countBitsAhead, full) = (null, 0, 0, countBits, false);
            input.Describe(this);
        }

        /// <summary>Writes the ranges, widths and presses of an input's fields, by reading one whose lists each have one element.</summary>
        internal void WriteLayout<T>(BitWriter w) where T : struct, IInput
        {
            T input = default;
            layout = w;
            Read(ref input, default, 0);
            layout = null;
        }

        Slice<T> ReadQueue<T>(Slice<T> orders, int max, Describer<T> describe)
        {
            int count = Count(0, max);
            countBitsAhead -= Bits.Length((ulong)max);
            orders.Resize(0);
            for (int i = 0; i < count && !full; i++)
            {
                orders.Resize(i + 1);
                Element(orders, i, describe);
                full = position + countBitsAhead > MaxBits;
                if (full) orders.Resize(i);
            }
            return orders;
        }

        void Element<T>(Slice<T> items, int index, Describer<T> describe)
        {
            depth++;
            T item = describe(this, items[index]);
            if (sample == null) items[index] = item;
            depth--;
        }

        int Count(int count, int max)
        {
            layout?.Write(max);
            return layout != null ? 1 : (int)Math.Min(Code((ulong)Math.Min(count, max), Bits.Length((ulong)max)), (ulong)max);
        }

        ulong Number(ulong value, int width, int press)
        {
            int start = Position;
            value = Code(value, width);
            Note(start, width, press, value != 0);
            return value;
        }

        ulong Code(ulong value, int width)
        {
            sample?.Bits.WriteBits(value, width);
            position += width;
            return sample != null ? value : reader.ReadBits(Math.Min(width, reader.BitsLeft));
        }

        void Note(int start, int width, int press, bool set)
        {
            layout?.Write(width);
            layout?.Write(press);
            if (depth == 0) sample?.Parts.Add(new Sample.Part { Start = start, Length = Position - start, Width = width, Press = press, Set = set });
        }

        static int Cut(ReadOnlySpan<byte> text, int max)
        {
            if (text.Length <= max) return text.Length;
            int cut = max, at = Math.Max(0, max - 3);
            foreach (byte b in text.Slice(at, max + 1 - at))
            {
                if ((b & 0xc0) != 0x80) cut = at; // a character starts here
                at++;
            }
            return cut;
        }
    }
}
