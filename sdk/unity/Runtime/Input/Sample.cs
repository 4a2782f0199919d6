using System;
using System.Collections.Generic;

namespace Instep
{
    /// <summary>A press or an order, as bits.</summary>
    internal sealed class Command
    {
        public readonly BitWriter Bits = new BitWriter();
        public readonly Slice<int> Lengths = new Slice<int>(4); // of each of a press's parts
        public int Press; // its number; 0 for an order
        public int Queue; // an order's part
        public long Ttl; // how long an order may wait; 0 is for ever
        public int Growth; // the bits that it adds to an input
    }

    /// <summary>An input taken apart, so that its presses and orders can be put in other ticks.</summary>
    internal sealed class Sample
    {
        public readonly BitWriter Bits = new BitWriter();
        public readonly Slice<Part> Parts = new Slice<Part>();
        public readonly Slice<(int Queue, int Start, int Length)> Orders = new Slice<(int, int, int)>();

        /// <summary>The bits of the input without presses and orders.</summary>
        int HeldBits
        {
            get
            {
                int bits = 0;
                foreach (Part part in Parts) bits += part.Held ? part.Length : part.Width;
                return bits;
            }
        }

        public void Clear()
        {
            Bits.Clear();
            Parts.Resize(0);
            Orders.Resize(0);
        }

        /// <summary>Makes sure that the input, and each of its orders with it, can be sent.</summary>
        public void CheckSize()
        {
            int bits = 0, order = 0;
            foreach (Part part in Parts) bits += Math.Max(part.Length, part.Width);
            foreach (var each in Orders) order = Math.Max(order, each.Length);
            if (bits + order > 8 * Limits.Input)
            {
                throw new ArgumentException(
                    $"The input takes {(bits + order + 7) / 8} bytes with one order, and the most is {Limits.Input}: lower a max, or use a queue.");
            }
        }

        /// <summary>Whether a part is the first of a press that is not zero.</summary>
        public bool StartsPress(int index)
        {
            if (Parts[index].Press == 0 || !Parts[index].Set) return false;
            for (int i = 0; i < index; i++)
            {
                if (Parts[i].Press == Parts[index].Press && Parts[i].Set) return false;
            }
            return true;
        }

        public Command CopyPress(int press, Command command)
        {
            command.Bits.Clear();
            command.Lengths.Resize(0);
            (command.Press, command.Queue, command.Growth, command.Ttl) = (press, -1, 0, 0);
            foreach (Part part in Parts)
            {
                if (part.Press != press) continue;
                command.Bits.Append(Bits, part.Start, part.Length);
                command.Lengths.Add(part.Length);
                command.Growth += part.Length - part.Width;
            }
            return command;
        }

        public Command CopyOrder(int index, Command command)
        {
            var order = Orders[index];
            command.Bits.Clear();
            command.Bits.Append(Bits, order.Start, order.Length);
            (command.Press, command.Queue, command.Growth, command.Ttl) = (0, order.Queue, order.Length, Parts[order.Queue].Ttl);
            return command;
        }

        /// <summary>Whether a command can join others in one tick's input.</summary>
        public bool Fits(List<Command> commands, Command command)
        {
            int bits = HeldBits + command.Growth, alike = 0;
            foreach (Command other in commands)
            {
                bits += other.Growth;
                if (other.Press == command.Press && other.Queue == command.Queue) alike++;
            }
            return bits <= 8 * Limits.Input && alike < (command.Press != 0 ? 1 : Parts[command.Queue].MaxOrders);
        }

        /// <summary>Encodes the held fields with some commands and the amounts of the sums, or with none.</summary>
        public void Compose(List<Command>? commands, BitWriter input, Slice<long>? amounts = null)
        {
            input.Clear();
            for (int i = 0; i < Parts.Count; i++)
            {
                Part part = Parts[i];
                if (part.Held) input.Append(Bits, part.Start, part.Length);
                else if (part.IsSum) input.WriteBits((ulong)(amounts?[i] ?? 0), part.Width);
                else if (commands == null) input.WriteBits(0, part.Width);
                else if (part.Press != 0) ComposePress(i, commands, input);
                else ComposeQueue(i, commands, input);
            }
        }

        /// <summary>Encodes the sample as one tick's input, with its presses and as many of its orders as a tick takes.</summary>
        public void ComposeAll(BitWriter input)
        {
            input.Clear();
            for (int i = 0; i < Parts.Count; i++)
            {
                Part part = Parts[i];
                input.Append(Bits, part.Start, part.Length);
                if (part.MaxOrders == 0) continue;
                int count = 0;
                foreach (var order in Orders) count += order.Queue == i && count < part.MaxOrders ? 1 : 0;
                input.WriteBits((ulong)count, part.Width);
                foreach (var order in Orders)
                {
                    if (order.Queue == i && count-- > 0) input.Append(Bits, order.Start, order.Length);
                }
            }
        }

        void ComposePress(int index, List<Command> commands, BitWriter input)
        {
            foreach (Command command in commands)
            {
                if (command.Press != Parts[index].Press) continue;
                int piece = 0, start = 0;
                for (int i = 0; i < index; i++)
                {
                    if (Parts[i].Press == command.Press) start += command.Lengths[piece++];
                }
                input.Append(command.Bits, start, command.Lengths[piece]);
                return;
            }
            input.WriteBits(0, Parts[index].Width);
        }

        void ComposeQueue(int index, List<Command> commands, BitWriter input)
        {
            ulong count = 0;
            foreach (Command command in commands) count += command.Queue == index ? 1UL : 0;
            input.WriteBits(count, Parts[index].Width);
            foreach (Command command in commands)
            {
                if (command.Queue == index) input.Append(command.Bits, 0, command.Bits.BitLength);
            }
        }

        /// <summary>One number, list, text or queue.</summary>
        public struct Part
        {
            public int Start, Length; // in Bits
            public int Width; // of its zero value
            public int Press, MaxOrders;
            public long Ttl; // of a queue
            public bool IsSum;
            public long Amount, Min, Max; // of a sum; the amount may be out of range
            public bool Set; // it is not zero

            public readonly bool Held => Press == 0 && MaxOrders == 0 && !IsSum;
        }
    }
}
