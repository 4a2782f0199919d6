using System;
using System.Collections.Generic;
using static Instep.Durations;

namespace Instep
{
    /// <summary>
    /// The state to draw: blended between two ticks, with the jumps that rollbacks cause fading out. It works on poses, so a frame
    /// costs one pass over the blended values, and a state is loaded only when the ticks change.
    /// </summary>
    internal sealed class Picture<TState> where TState : class, IState
    {
        const double FadeTime = 80 * Ms; // in which an error falls to 1/e
        const double Invisible = 1e-5; // the share of an error at which it is forgotten

        readonly Loaded<TState> shown, other;
        readonly PoseReader reader = new PoseReader();
        readonly PoseWriter writer = new PoseWriter();
        readonly Slice<Moving> from = new Slice<Moving>(), to = new Slice<Moving>(), drawn = new Slice<Moving>();
        readonly Slice<Quat> targets = new Slice<Quat>(); // for each value of from
        readonly Dictionary<ulong, Quat> byKey = new Dictionary<ulong, Quat>(64), errors = new Dictionary<ulong, Quat>(64);
        readonly bool fades;
        (long From, long To) stamps; // of the moments that the poses are from
        (long Tick, double Fraction, long Now) last = (-1, 0, 0); // what was drawn, and when
        long errorsAt;

        public Picture(Func<TState> blank, bool fades) => (shown, other, this.fades) = (new Loaded<TState>(blank), new Loaded<TState>(blank), fades);

        /// <summary>
        /// Draws a fraction of the way from a tick to the next. A negative fraction is of the way to the tick before, and so
        /// dead-reckons past the tick. Now is the time by which errors fade.
        /// </summary>
        public TState Draw(Timeline line, long tick, double fraction, long now)
        {
            if (!(shown.Object is DescribedState)) return shown.With(line[tick]);
            if (last == (tick, fraction, now) && stamps == Stamps(line, tick, fraction)) return shown.Object;
            if (fades && WasCorrected(line)) MeasureErrors(line);
            Pair(line, tick, fraction);
            last = (tick, fraction, now);

            double left = Math.Exp((errorsAt - now) / FadeTime);
            if (left < Invisible) errors.Clear();
            Fixed t = Fixed.FromDouble(fraction), share = Fixed.FromDouble(Math.Min(left, 1));
            drawn.Set(from.Span);
            for (int i = 0; i < drawn.Count; i++)
            {
                ref Moving moving = ref drawn[i];
                moving.Value = moving.Towards(targets[i], t);
                if (errors.Count > 0 && errors.TryGetValue(moving.Key, out Quat error)) moving.Value = Moving.Plus(moving.Motion, moving.Value, error, share);
            }
            writer.Write((IDescribed)shown.With(line[tick]), drawn);
            return shown.Object;
        }

        /// <summary>Draws a fraction of the way through the newest tick.</summary>
        public TState DrawLastStep(Timeline line, double fraction) =>
            fraction < 1 && line.Head > line.First ? Draw(line, line.Head - 1, Math.Max(fraction, 0), 0) : Draw(line, line.Head, 0, 0);

        static long Neighbour(Timeline line, long tick, double fraction) => Math.Clamp(tick + (fraction < 0 ? -1 : 1), line.First, line.Head);

        static (long From, long To) Stamps(Timeline line, long tick, double fraction) => (line[tick].Stamp, line[Neighbour(line, tick, fraction)].Stamp);

        /// <summary>Whether the ticks of the last picture have been simulated again since.</summary>
        bool WasCorrected(Timeline line)
        {
            if (last.Tick < line.First || last.Tick > line.Head) return false;
            if (last.Fraction < 0 && line.Head > last.Tick) return true; // the late tick has come
            (long From, long To) now = Stamps(line, last.Tick, last.Fraction);
            return now.From != stamps.From || (stamps.To != stamps.From && now.To != stamps.To);
        }

        /// <summary>Works out the last picture again from the corrected ticks. What it lacks of the one that was drawn is to fade.</summary>
        void MeasureErrors(Timeline line)
        {
            (long tick, double fraction) = (last.Tick, stamps.To == stamps.From ? 0 : last.Fraction);
            if (last.Fraction < 0)
            {
                tick = Math.Min(tick + (long)-last.Fraction, line.Head);
                fraction = (last.Tick - last.Fraction - tick) * (tick == line.Head ? -1 : 1);
            }
            Fixed t = Fixed.FromDouble(fraction);
            Pair(line, tick, fraction);
            Index(drawn);
            errors.Clear();
            errorsAt = last.Now;
            for (int i = 0; i < from.Count; i++)
            {
                Quat right = from[i].Towards(targets[i], t);
                if (byKey.TryGetValue(from[i].Key, out Quat seen) && seen != right) errors[from[i].Key] = Moving.Minus(from[i].Motion, seen, right);
            }
        }

        /// <summary>Reads the poses of a tick and the next, and finds where each value goes. One that has no match stays.</summary>
        void Pair(Timeline line, long tick, double fraction)
        {
            (long From, long To) wanted = Stamps(line, tick, fraction);
            if (wanted == stamps) return;
            if (wanted.From == stamps.To) from.Set(to.Span);
            else if (wanted.From != stamps.From) reader.Read((IDescribed)other.With(line[tick]), from);
            reader.Read((IDescribed)other.With(line[Neighbour(line, tick, fraction)]), to);
            stamps = wanted;

            targets.Resize(from.Count);
            bool indexed = false;
            for (int i = 0; i < from.Count; i++)
            {
                if (i < to.Count && to[i].Key == from[i].Key)
                {
                    targets[i] = to[i].Value;
                    continue;
                }
                if (!indexed) Index(to);
                indexed = true;
                targets[i] = byKey.TryGetValue(from[i].Key, out Quat target) ? target : from[i].Value;
            }
        }

        void Index(Slice<Moving> pose)
        {
            byKey.Clear();
            foreach (ref Moving moving in pose) byKey[moving.Key] = moving.Value;
        }
    }
}
