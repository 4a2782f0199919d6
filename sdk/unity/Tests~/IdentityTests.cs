using System;
using System.Collections.Generic;
using System.Linq;
using Instep.Schema;
using static Instep.Tests.Check;

namespace Instep.Tests
{
    /// <summary>Which thing is which, in tables, pictures and events; and the inputs that add up or expire.</summary>
    static class IdentityTests
    {
        public static readonly (string, Action)[] All =
        {
            ("identity: AddFor", AddFor), ("identity: keys", Keys), ("identity: streams and mines without keys", Streams),
            ("identity: events keep their keys", EventKeys), ("identity: events wait for the picture", EventsWait),
            ("vectors: events", EventVectors), ("identity: sums and ttl", SumsAndTtl),
        };

        static void AddFor()
        {
            var table = new Table<int>();
            uint[] ids = { table.AddFor(2, 20), table.Add(1), table.AddFor(0, 10), table.AddFor(Ticket.NoSeat, 2) };
            That(ids.SequenceEqual(new uint[] { 0x82000001, 1, 0x80000001, 2 }), "the IDs are Go's");
            var seen = new List<int>();
            foreach (uint id in table)
            {
                seen.Add(table[id]);
                table.AddFor(1, -1);
                table.Add(-1);
            }
            That(seen.SequenceEqual(new[] { 1, 2, 10, 20 }), "a loop goes in order of ID, and skips new rows");
        }

        static void Keys()
        {
            Awkward.World from = new Awkward.World(), to = new Awkward.World();
            for (ushort serial = 1; serial <= 3; serial++)
            {
                from.Stream.Add(new Awkward.Shot { Serial = serial, Pos = new Vec2(100 - 10 * serial, 1) });
                to.Stream.Add(new Awkward.Shot { Serial = (ushort)(serial + 1), Pos = new Vec2(98 - 10 * serial, 1) });
            }
            Awkward.Shapes.World.Blend(ref from, ref to, Fixed.Half);
            Equal((from.Stream[0].Pos.X, from.Stream[1].Pos.X, from.Stream[2].Pos.X), (90, 84, 74), "the places");
        }

        sealed class Field
        {
            public Slice<Fixed> Shots = new Slice<Fixed>(), Mines = new Slice<Fixed>();
            public Fixed Fogged;
        }

        static void Streams()
        {
            Shape<Fixed> item = new Shape<Fixed>().Number(64, 0, Traits.Blend, (ref Fixed x) => (ulong)x.Raw, (ref Fixed x, ulong v) => x = Fixed.FromRaw((long)v));
            Shape<Field> shape = new Shape<Field>().Slice(Traits.Blend, (ref Field f) => ref f.Shots, item).Slice(Traits.Blend, (ref Field f) => ref f.Mines, item)
                .Number(64, 0, Traits.Blend | Traits.Position, (ref Field f) => (ulong)f.Fogged.Raw, (ref Field f, ulong v) => f.Fogged = Fixed.FromRaw((long)v));
            foreach (int every in new[] { 1, 2, 3, 7 })
            {
                Field At(int tick)
                {
                    var field = new Field { Fogged = tick % 20 < 10 ? 100 + tick : 0 };
                    foreach (int born in Enumerable.Range(1, tick).Where(t => t % every == 0 && t > tick - 16))
                    {
                        field.Shots.Add(1 + tick - born);
                        field.Mines.Add(50 * born);
                    }
                    return field;
                }
                var tracker = new Tracker();
                for (int tick = 0; tick < 100; tick += 2)
                {
                    Field picture = At(tick), from = At(tick), to = At(tick + 2);
                    tracker.Gap = (tick, tick + 2);
                    shape.Blend(ref picture, ref to, Fixed.Half, tracker);
                    for (int i = 0; i < from.Shots.Count && tick > 12; i++)
                    {
                        Equal(picture.Shots[i], from.Shots[i] + (from.Shots[i] < 15 ? 1 : 0), $"a shot at tick {tick}, with one in {every}");
                        Equal(picture.Mines[i], from.Mines[i], $"a mine at tick {tick}, with one in {every}");
                    }
                    That(picture.Fogged == 0 || picture.Fogged >= 100, "what is blanked does not slide");
                }
            }
        }

        static Slice<GameEvent> Of(params long[] values)
        {
            var events = new Slice<GameEvent>();
            foreach (long value in values) events.Add(new GameEvent { Value = value });
            return events;
        }

        static string Read(Events events)
        {
            var told = new List<string>();
            while (events.TryTake(out MatchEvent e)) told.Add($"{e.Event.Value} {e.Phase} {e.Key}{(e.CaughtUp ? " old" : "")}");
            return string.Join(", ", told);
        }

        static void EventKeys()
        {
            var events = new Events();
            events.Predict(5, Of(1), 4);
            Equal(Read(events), "1 Predicted 1", "the first run");
            events.Rewind(2);
            events.Predict(3, Of(2), 4);
            events.Confirm(3, Of(2), 4);
            events.Predict(5, Of(3, 1), 4);
            events.Confirm(5, Of(3, 1), 4);
            Equal(Read(events), "2 Predicted 2, 2 Confirmed 2, 3 Predicted 3, 3 Confirmed 3, 1 Confirmed 1", "after others' events came before it");
        }

        static void EventsWait()
        {
            var events = new Events { FirstRecent = 4 };
            events.Confirm(3, Of(1), 0, ahead: true);
            events.Confirm(9, Of(2), 0, ahead: true);
            events.Release(8);
            Equal(Read(events), "1 Predicted 1 old, 1 Confirmed 1 old", "before the picture gets there");
            events.Release(9);
            Equal(Read(events), "2 Predicted 2, 2 Confirmed 2", "when it does");
        }

        static void EventVectors()
        {
            var (events, list) = (new Events(), new Slice<GameEvent>());
            foreach (Vector v in Vector.Read("events"))
            {
                switch (v.Name)
                {
                    case "new":
                        events = new Events();
                        break;
                    case "emit":
                        list.Add(new GameEvent { Kind = (ushort)v.Int(0), Subject = (uint)v.Int(1), Value = v.Long(2), At = new Vec3(v.Int(3), 0, 0) });
                        continue;
                    case "predict":
                        events.Predict(v.Long(0), list, v.Long(1));
                        break;
                    case "confirm":
                        events.Confirm(v.Long(0), list, v.Long(1), ahead: v.Int(2) == 1);
                        break;
                    case "rewind":
                        events.Rewind(v.Long(0));
                        break;
                    case "release":
                        events.FirstRecent = v.Long(1);
                        events.Release(v.Long(0));
                        break;
                    case "end":
                        events.End();
                        break;
                    case "next":
                        That(events.TryTake(out MatchEvent e), $"{v.Place} has an event");
                        Equal(((long)e.Key, (int)e.Phase, e.Tick, e.Event.Value, e.CaughtUp), (v.Long(0), v.Int(1), v.Long(2), v.Long(3), v.Int(4) == 1), v.Place);
                        break;
                    default:
                        That(!events.TryTake(out _), $"{v.Place} has no more events");
                        break;
                }
                list.Clear();
            }
        }

        static void SumsAndTtl()
        {
            var (codec, sample, commands, sent) = (new InputCodec<Awkward.Choices>(), new Sample(), new Commands(), new SentInput());
            Awkward.Choices got = default, given = new Awkward.Choices { Mouse = -100, Marks = new Slice<byte>() };
            for (byte i = 0; i < 7; i++) given.Marks.Add(i);
            int turned = 0, marks = 0;
            for (sent.Tick = 1; sent.Tick <= 40; sent.Tick++)
            {
                long now = sent.Tick * Durations.Second / 2;
                codec.Split(given, sample);
                given = new Awkward.Choices { Mouse = sent.Tick <= 10 ? (sbyte)-2 : (sbyte)0 };
                commands.Take(now, sample);
                commands.Fill(sent, sample, 0, out _);
                bool counted = sent.Tick != 2;
                commands.Settle(sent.Tick, counted);
                codec.Decode(ref got, sent.Data.Bytes);
                if (counted) (turned, marks) = (turned + got.Mouse, marks + got.Marks.Count);
            }
            Equal((turned, marks, commands.Expired), (-120, 6, 1), "the counts and orders that landed, and the orders that expired");
        }
    }
}
