using System;
using System.Collections.Generic;

namespace Instep.Schema
{
    /// <summary>A place or a step, in 2^-20 of a unit.</summary>
    internal readonly struct Spot
    {
        public readonly long X, Y, Z;

        public Spot(long x, long y, long z) => (X, Y, Z) = (x, y, z);

        public long Size => Math.Max(Math.Abs(X), Math.Max(Math.Abs(Y), Math.Abs(Z)));

        public static Spot operator -(Spot a, Spot b) => new Spot(a.X - b.X, a.Y - b.Y, a.Z - b.Z);

        public Spot Scaled(long times, long over) => new Spot(X * times / over, Y * times / over, Z * times / over);
    }

    /// <summary>Remembers how things have moved from view to view, so that only what is one thing is blended.</summary>
    internal sealed class Tracker
    {
        [ThreadStatic] static Tracker? untracked;

        readonly Dictionary<object, Track> tracks = new Dictionary<object, Track>();

        /// <summary>For blends with no past. Elements without keys are then matched by index, in lists of one length.</summary>
        public static Tracker Untracked => untracked ??= new Tracker();

        /// <summary>The ticks of the two views, the earlier first. They are equal for <see cref="Untracked"/>.</summary>
        public (long From, long To) Gap { get; set; }

        /// <summary>The memory of one field.</summary>
        public Track Of(object field)
        {
            if (!tracks.TryGetValue(field, out Track? track)) tracks[field] = track = new Track();
            track.Begin(Gap);
            return track;
        }
    }

    /// <summary>
    /// How the things at one place in a type move. Two elements without keys are the same only if the one can have moved to
    /// the other. The nearest is not good enough: in a steady stream of shots it is often the one behind.
    /// </summary>
    internal sealed class Track
    {
        const int MaxSearch = 1 << 15;

        public readonly Slice<int> Matches = new Slice<int>();
        public readonly Keys Keys = new Keys();
        public readonly Slice<Thing> From = new Slice<Thing>(), To = new Slice<Thing>();

        // The steps by which things came to their places, in the first view and in the second.
        Dictionary<long, (Spot Step, bool Sure)> before = new Dictionary<long, (Spot, bool)>(), after = new Dictionary<long, (Spot, bool)>();
        (long From, long To) gap;
        long pace; // the greatest step a tick that a thing has kept up for two gaps in a row
        long fastest, earlier; // the greatest steps a tick of things with names, in this gap and the one before
        bool seenShort; // the slice has had at most one element, so its steps were learnt beyond doubt

        enum Guess { AsBefore, LikeNeighbour, Still, AsItLeapt, LikeNeighbourAgain }

        public bool Tracked => gap.To > gap.From;

        long Ticks => Math.Min(gap.To - gap.From, 256);

        public void Begin((long From, long To) next)
        {
            if (next == gap) return;
            (before, after) = (after, before);
            after.Clear();
            if (next.From != gap.To) before.Clear();
            (gap, earlier, fastest) = (next, fastest, 0);
        }

        /// <summary>Whether a position runs unbroken. It does not if it is at the origin in one view, and could not have got there.</summary>
        public bool Continues(Spot a, Spot b)
        {
            if (!Tracked) return true;
            if ((a.Size == 0) != (b.Size == 0)) return InReach(b - a);
            fastest = Math.Max(fastest, (b - a).Size / Ticks);
            pace = Math.Max(pace, Math.Min(fastest, earlier));
            return true;
        }

        /// <summary>Sets Matches to the place in To of each thing of From, or -1.</summary>
        public void Infer(bool isArray)
        {
            seenShort |= From.Count <= 1;
            Matches.Resize(From.Count);
            Matches.Span.Fill(-1);
            foreach (ref Thing a in From)
            {
                a.Known = before.TryGetValue(a.Address, out var last);
                (a.Step, a.Sure) = last;
            }
            for (Guess guess = Guess.AsBefore; guess <= Guess.LikeNeighbourAgain && !isArray; guess++) Seek(guess);
            for (int i = 0, next = 0; i < From.Count; i++)
            {
                if (isArray) Link(i, i);
                else if (Matches[i] < 0) LinkInOrder(i, next);
                if (Matches[i] >= 0) next = Matches[i] + 1;
            }
            for (int i = 0; i < From.Count; i++)
            {
                if (Matches[i] >= 0 && !Follows(From[i], To[Matches[i]], isArray)) Matches[i] = -1;
            }
        }

        bool InReach(Spot step) => step.Size <= pace * Ticks * 3 / 2;

        void Link(int i, int j) => (Matches[i], To[j].Linked) = (j, true);

        /// <summary>Links each thing that is left with one that is where a guess takes it.</summary>
        void Seek(Guess guess)
        {
            int budget = MaxSearch;
            for (int i = 0, last = -1; i < From.Count; i++)
            {
                ref Thing a = ref From[i];
                bool own = guess == Guess.AsBefore || guess == Guess.AsItLeapt;
                if (Matches[i] < 0 && (guess == Guess.Still || (own ? a.Known && a.Sure == (guess == Guess.AsBefore) : last >= 0)))
                {
                    Spot step = own ? a.Step.Scaled(Ticks, 1) : guess == Guess.Still ? default : To[Matches[last]].Place - From[last].Place;
                    // Games mostly append, so a move towards the end of the slice needs evidence.
                    int end = own && seenShort ? To.Count : Math.Min(i + 1, To.Count), j = last < 0 ? 0 : Matches[last] + 1;
                    if (j >= end || !Meets(a, j, step))
                    {
                        for (j = end - 1; j >= 0 && !Meets(a, j, step);) j = budget-- > 0 ? j - 1 : -1;
                    }
                    a.Foreseen = j >= 0;
                    if (a.Foreseen) Link(i, j);
                }
                if (Matches[i] >= 0) last = i;
            }
        }

        bool Meets(in Thing a, int j, Spot step) => !To[j].Linked && To[j].Mark == a.Mark && (To[j].Place - a.Place - step).Size <= step.Size / 4;

        /// <summary>Links a thing with the next free one, unless the slice has shrunk there.</summary>
        void LinkInOrder(int i, int next)
        {
            int end = i + 1;
            while (end < From.Count && end - i < 64 && Matches[end] < 0) end++;
            bool fits = end < From.Count && Matches[end] >= 0 ? Matches[end] - next == end - i : To.Count - next >= From.Count - i;
            if (fits && !To[next].Linked && To[next].Mark == From[i].Mark) Link(i, next);
        }

        /// <summary>Judges two linked things, and remembers the step between them.</summary>
        bool Follows(in Thing a, in Thing b, bool isArray)
        {
            Spot step = b.Place - a.Place, last = a.Step.Scaled(Ticks, 1);
            bool steady = a.Foreseen || step.Size == 0 || (a.Known && (step - last).Size <= step.Size / 2);
            if (steady) pace = Math.Max(pace, (a.Foreseen ? step.Size : Math.Min(step.Size, last.Size)) / Ticks);
            bool same = steady || (InReach(step) && b.Place.Size != 0 && !(isArray && a.Place.Size == 0));
            after[b.Address] = (step.Scaled(1, Ticks), same);
            return same;
        }

        /// <summary>An element without a key.</summary>
        public struct Thing
        {
            public Spot Place, Step;
            public ulong Mark; // of its owners and snap counters
            public bool Known, Sure, Foreseen, Linked;

            public readonly long Address => (((long)Mark * 1000003 + Place.X) * 0x5851f42d4c957f2d + Place.Y) * 0x5851f42d4c957f2d + Place.Z;
        }
    }
}
