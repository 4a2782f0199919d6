using System;
using Instep.Schema;
using static Instep.Durations;

namespace Instep
{
    /// <summary>Runs one entity ahead of the server. When a view contradicts it, it replays the later inputs and fades the error out.</summary>
    internal sealed class Predictor<TState, TInput, TEntity> : Prediction<TEntity>, IPredictor<TState>
        where TInput : struct, IInput where TEntity : struct
    {
        const double FadeTime = 80 * Ms; // in which an error falls to 1/e

        readonly Session session;
        readonly Shape<TEntity> shape;
        readonly FindEntity<TState, TEntity> find;
        readonly StepEntity<TState, TInput, TEntity> step;
        readonly InputCodec<TInput> codec = new InputCodec<TInput>();
        readonly Deque<TEntity> line = new Deque<TEntity>(Limits.TickRate); // from the tick first on; empty when there is nothing to predict from
        readonly double[] errors; // by field, in raw steps
        TInput input;
        TEntity drawn; // the last picture, without its errors
        long first, drawnAt;
        bool corrected;

        public Predictor(Session session, Shape<TEntity> shape, FindEntity<TState, TEntity> find, StepEntity<TState, TInput, TEntity> step) =>
            (this.session, this.shape, this.find, this.step, errors) = (session, shape, find, step, new double[shape.Leaves.Length]);

        long Head => first + line.Count - 1;

        public void Check(long tick, TState view)
        {
            TEntity? found = find(view, session.Seat);
            TEntity truth = found.GetValueOrDefault();
            bool known = found != null && tick >= first && tick <= Head;
            if (known && shape.Same(ref line[tick - first], ref truth))
            {
                // The picture may be just before this tick, on a short link.
                for (; first < Math.Min(tick, session.Rate.Floor(drawnAt)); first++) line.Drop();
                return;
            }
            if (known)
            {
                session.Stats.Corrections++;
                session.RolledBack(Head - tick);
            }
            line.Keep(0);
            (first, corrected) = (tick, known && !session.Options.NoFade);
            if (found != null) shape.Copy(ref line.Push(), ref truth);
        }

        public void Advance(long target, long time, TState newest)
        {
            if (line.Count == 0)
            {
                Follow(newest);
                return;
            }
            while (Head < target)
            {
                line.Push();
                shape.Copy(ref line.Last, ref line[line.Count - 2]);
                codec.Decode(ref input, session.Inputs.At(Head)?.Data.Bytes ?? default);
                step(ref line.Last, input, newest);
            }
            if (corrected) AddErrors();
            Draw(ref drawn, drawnAt = time);
            shape.Copy(ref Shown, ref drawn);
            double fade = Math.Exp(-session.Pacer.Elapsed / FadeTime);
            for (int i = 0; i < errors.Length; i++) (shape.Leaves[i] as NumberLeaf<TEntity>)?.Move(ref Shown, (long)(errors[i] *= fade));
            (Exists, corrected) = (true, false);
        }

        public void Follow(TState view)
        {
            TEntity? found = session.Spectating ? null : find(view, session.Seat);
            TEntity entity = found.GetValueOrDefault();
            shape.Copy(ref Shown, ref entity);
            Exists = found != null;
            line.Keep(0);
            Array.Clear(errors, 0, errors.Length);
        }

        void Draw(ref TEntity into, long time)
        {
            long tick = Math.Clamp(session.Rate.Floor(time), first, Head);
            shape.Copy(ref into, ref line[tick - first]);
            if (tick < Head && tick == session.Rate.Floor(time)) shape.Blend(ref into, ref line[tick + 1 - first], Fixed.FromDouble(session.Rate.Fraction(time)));
        }

        /// <summary>Draws the last picture again: the difference is what is to fade, unless the entity jumped.</summary>
        void AddErrors()
        {
            Draw(ref Shown, drawnAt);
            for (int i = 0, jumping = 0; i < errors.Length; i++)
            {
                Leaf<TEntity> leaf = shape.Leaves[i];
                bool fades = jumping == 0 && leaf.Is(Traits.Blend);
                errors[i] = fades && leaf is NumberLeaf<TEntity> number ? errors[i] + number.Distance(ref Shown, ref drawn) : 0;
                jumping = jumping > 0 ? jumping - 1 : leaf.Jumps(ref Shown, ref drawn);
            }
        }
    }
}
