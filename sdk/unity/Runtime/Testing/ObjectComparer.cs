using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Text.RegularExpressions;

namespace Instep
{
    /// <summary>
    /// Compares two objects field by field through reflection, so it also sees what Describe or Save leaves out. It is for tests and
    /// tools: a match never uses it. A field marked <c>[NonSerialized]</c> is scratch memory, and is skipped.
    /// </summary>
    internal sealed class ObjectComparer
    {
        const int MaxDifferences = 1000, MaxDepth = 256;
        const BindingFlags Declared = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.DeclaredOnly;

        static readonly ConditionalWeakTable<Type, FieldInfo[]> KnownFields = new ConditionalWeakTable<Type, FieldInfo[]>();

        public readonly List<FieldDifference> Differences = new List<FieldDifference>();
        /// <summary>The dictionaries and sets that hold the same things in another order.</summary>
        public readonly List<string> Reordered = new List<string>();
        /// <summary>The types that were met.</summary>
        public readonly HashSet<Type> Types = new HashSet<Type>();

        readonly List<object> path = new List<object>(); // fields, and the indices or keys of elements
        readonly HashSet<object> seen = new HashSet<object>(new SameObject());

        public ObjectComparer(object got, object want) => Compare(got, want);

        string Path => string.Concat(path.Select(step => step is FieldInfo member ? "." + NameOf(member) : $"[{PlainType.Show(step)}]")).TrimStart('.');

        /// <summary>The name in the source, also of the hidden field behind a property.</summary>
        public static string NameOf(FieldInfo field) => Regex.Replace(field.Name, "^<(.+)>.+$", "$1");

        public static IEnumerable<FieldInfo> StaticsOf(Type type) => type.GetFields(Declared | BindingFlags.Static).Where(field => !field.IsLiteral);

        public static FieldInfo[] FieldsOf(Type type) => KnownFields.GetValue(type, _ => type == typeof(DescribedState) || type.BaseType == null
            ? Array.Empty<FieldInfo>()
            : FieldsOf(type.BaseType).Concat(type.GetFields(Declared | BindingFlags.Instance).Where(field => !field.IsDefined(typeof(NonSerializedAttribute)))).ToArray());

        public static bool IsValue(object value) =>
            value.GetType().IsPrimitive || value is Enum or string or decimal or Text or Fixed or Angle or Vec2 or Vec3 or Quat or Rand;

        /// <summary>The elements of a list, with their indices, IDs or keys; null for any other object.</summary>
        public static List<(object Key, object? Value)>? ElementsOf(object list) => list switch
        {
            IElements own => own.Elements().ToList(),
            IDictionary map => map.Keys.Cast<object>().Select(key => (key, (object?)map[key])).ToList(),
            IEnumerable items when list.GetType().Namespace?.StartsWith("System", StringComparison.Ordinal) == true || list is Array =>
                items.Cast<object?>().Select((item, i) => ((object)i, item)).ToList(),
            _ => null,
        };

        void Compare(object? got, object? want)
        {
            if (ReferenceEquals(got, want) || got is Delegate or MemberInfo or Pointer or IntPtr || Differences.Count == MaxDifferences || path.Count == MaxDepth) return;
            if (got == null || want == null || got.GetType() != want.GetType() || IsValue(got))
            {
                if (!Equals(got, want)) Note(got, want);
                return;
            }
            if (!got.GetType().IsValueType && !seen.Add(got)) return;
            Types.Add(got.GetType());
            if (ElementsOf(got) is { } elements) CompareElements(elements, ElementsOf(want)!, got);
            else foreach (FieldInfo member in FieldsOf(got.GetType())) CompareAt(member, member.GetValue(got), member.GetValue(want));
        }

        void CompareElements(List<(object Key, object? Value)> got, List<(object Key, object? Value)> want, object list)
        {
            if (got.Count != want.Count)
            {
                Differences.Add(new FieldDifference(Path + ".Count", PlainType.Show(got.Count), PlainType.Show(want.Count)));
                return;
            }
            if (list.GetType().Name == typeof(HashSet<>).Name && new HashSet<object?>(got.Select(item => item.Value)).SetEquals(want.Select(item => item.Value)))
            {
                if (!got.SequenceEqual(want)) Reordered.Add(Path);
                return;
            }
            bool sameOrder = got.Select(item => item.Key).SequenceEqual(want.Select(item => item.Key));
            if (!sameOrder && list is IDictionary) Reordered.Add(Path);
            Dictionary<object, object?>? byKey = sameOrder || !got.All(item => item.Key is ValueType or string) ? null : want.ToDictionary(item => item.Key, item => item.Value);
            for (int i = 0; i < got.Count; i++) CompareAt(got[i].Key, got[i].Value, byKey == null ? want[i].Value : byKey.TryGetValue(got[i].Key, out object? other) ? other : null);
        }

        void CompareAt(object step, object? got, object? want)
        {
            path.Add(step);
            Compare(got, want);
            path.RemoveAt(path.Count - 1);
        }

        void Note(object? got, object? want)
        {
            static string Show(object? value) => value == null || IsValue(value) ? PlainType.Show(value) : $"a {value.GetType().Name.Split('`')[0]}";
            Differences.Add(new FieldDifference(Path, Show(got), Show(want)));
        }

        sealed class SameObject : IEqualityComparer<object>
        {
            public new bool Equals(object? a, object? b) => ReferenceEquals(a, b);

            public int GetHashCode(object value) => RuntimeHelpers.GetHashCode(value);
        }
    }

    /// <summary>A Slice or Table, for a tool that does not know the type of its elements.</summary>
    internal interface IElements
    {
        IEnumerable<(object Key, object? Value)> Elements();
    }
}
