using System;
using System.Globalization;
using System.Linq;
using System.Runtime.InteropServices;

namespace Instep
{
    /// <summary>Shows the values of one type to any <see cref="StateCoder"/>. No virtual method is generic, which suits ahead-of-time compilers.</summary>
    internal abstract class Codec<T>
    {
        public static readonly bool IsReference = default(T) == null;

        public abstract void Visit(StateCoder c, in Label field, ref T value);

        public virtual void VisitAll(StateCoder c, Span<T> items)
        {
            for (int i = 0; i < items.Length; i++) Visit(c, Label.Element(i, items.Length), ref items[i]);
        }
    }

    internal sealed class DescribedCodec<T> : Codec<T> where T : IDescribed?, new()
    {
        public static readonly Codec<T> Instance = new DescribedCodec<T>();
        public static readonly ListCodecs<T> Lists = new ListCodecs<T>(Instance);

        public override void Visit(StateCoder c, in Label field, ref T value)
        {
            if (c is Fingerprinter layout)
            {
                layout.Struct<T>(field);
                return;
            }
            if (IsReference)
            {
                if (!c.Exists(field, value != null))
                {
                    value = default!;
                    return;
                }
                value ??= new T();
                if (value!.GetType() != typeof(T)) throw Subclass(value);
            }
            c.Enter(field, Container.Struct);
            value!.Describe(c);
            c.Leave();
        }

        static Exception Subclass(object value) => new InvalidOperationException(
            $"The state holds a {value.GetType().Name} as a {typeof(T).Name}, and loading could not make one: give each class a list of its own.");
    }

    /// <summary>A plain value is saved as its memory. That is Go's encoding too, on the little-endian machines that run Unity and .NET.</summary>
    internal sealed class PlainCodec<T> : Codec<T> where T : struct
    {
        static readonly PlainType? Type = PlainType.Of<T>();
        static readonly Codec<T>? Instance = typeof(T) == typeof(Text) ? (Codec<T>)(object)new TextCodec() : Type == null ? null : new PlainCodec<T>();
        static readonly ListCodecs<T>? Lists = Instance == null ? null : new ListCodecs<T>(Instance);

        public static Codec<T> For(string field) => Instance ?? throw Unsupported(field);

        public static ListCodecs<T> ListsFor(string field) => Lists ?? throw Unsupported(field);

        public override void Visit(StateCoder c, in Label field, ref T value) => c.Values(field, Type!, MemoryMarshal.AsBytes(MemoryMarshal.CreateSpan(ref value, 1)));

        public override void VisitAll(StateCoder c, Span<T> items) => c.Values(Label.Element(0, items.Length), Type!, MemoryMarshal.AsBytes(items));

        static Exception Unsupported(string field) => new NotSupportedException(typeof(T) == typeof(float) || typeof(T) == typeof(double)
            ? $"The field {field} holds a floating-point number, and those differ between machines: use Fixed or Angle."
            : $"The field {field} holds a {typeof(T).Name}, which a state cannot: implement IDescribed on it, or use Fixed, Vec2, Vec3 or Quat.");
    }

    internal sealed class TextCodec : Codec<Text>
    {
        public override void Visit(StateCoder c, in Label field, ref Text value) => value = c.Text(field, value.Utf8) ?? value;
    }

    /// <summary>How a value moves between two ticks.</summary>
    internal enum Motion : byte { None, Linear, Angle, Rotation }

    /// <summary>What coders need to know of a plain type.</summary>
    internal sealed class PlainType
    {
        static readonly Type[] Integers =
            { typeof(bool), typeof(char), typeof(sbyte), typeof(byte), typeof(short), typeof(ushort), typeof(int), typeof(uint), typeof(long), typeof(ulong) };

        public readonly string Name; // in the layout's fingerprint; an enum has that of its integer
        public readonly int Size;
        public readonly Motion Motion;
        public readonly bool IsBool;
        public readonly Formatter Format;

        PlainType(string name, int size, Motion motion, Formatter format) => (Name, Size, Motion, Format, IsBool) = (name, size, motion, format, name == nameof(Boolean));

        public delegate string Formatter(ReadOnlySpan<byte> bytes);

        /// <summary>Null if the type is not plain.</summary>
        public static PlainType? Of<T>() where T : struct
        {
            Type type = typeof(T).IsEnum ? Enum.GetUnderlyingType(typeof(T)) : typeof(T);
            Motion motion =
                type == typeof(Fixed) || type == typeof(Vec2) || type == typeof(Vec3) ? Motion.Linear :
                type == typeof(Angle) ? Motion.Angle :
                type == typeof(Quat) ? Motion.Rotation :
                Motion.None;
            if (motion == Motion.None && type != typeof(Rand) && !Integers.Contains(type)) return null;
            return new PlainType(type.Name, MemoryMarshal.AsBytes(new T[1].AsSpan()).Length, motion, bytes => Show(MemoryMarshal.Read<T>(bytes)));
        }

        /// <summary>A value as a message shows it, whatever the machine's language.</summary>
        public static string Show(object? value) => value switch
        {
            null => "null",
            bool flag => flag ? "true" : "false",
            Rand dice => dice.State.ToString(CultureInfo.InvariantCulture),
            Text or string => $"\"{value}\"",
            IFormattable number => number.ToString(null, CultureInfo.InvariantCulture),
            _ => value.ToString() ?? "",
        };
    }
}
