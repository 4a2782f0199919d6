using System;
using System.Collections.Generic;

namespace Instep.Schema
{
    /// <summary>Matches the elements of slices and arrays by their keys, by the rule in docs/internals/deltas.md.</summary>
    internal sealed class Keys
    {
        readonly Slice<bool> taken = new Slice<bool>();
        readonly Dictionary<ulong, int> places = new Dictionary<ulong, int>();

        /// <summary>Sets matches to the place in b of each element of a, or -1. In an array a key of 0 marks an unused slot.</summary>
        public void Match<T>(Getter<T> key, Span<T> a, Span<T> b, bool isArray, Slice<int> matches)
        {
            matches.Resize(0);
            taken.Resize(b.Length);
            taken.Span.Clear();
            bool all = true;
            for (int i = 0; i < a.Length; i++)
            {
                bool inPlace = i < b.Length && key(ref a[i]) == key(ref b[i]);
                matches.Add(inPlace ? i : -1);
                if (inPlace) taken[i] = true;
                all &= inPlace;
            }
            if (all) return;
            places.Clear();
            for (int j = b.Length - 1; j >= 0; j--)
            {
                if (!taken[j] && (key(ref b[j]) != 0 || !isArray)) places[key(ref b[j])] = j;
            }
            for (int i = 0; i < a.Length; i++)
            {
                if (matches[i] < 0 && places.TryGetValue(key(ref a[i]), out int j) && !taken[j]) (matches[i], taken[j]) = (j, true);
            }
        }
    }
}
