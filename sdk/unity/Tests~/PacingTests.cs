using System;
using static Instep.Tests.Check;

namespace Instep.Tests
{
    static class PacingTests
    {
        public static readonly (string, Action)[] All = { ("vectors: pacing", Pacing), ("vectors: events in any order", Events) };

        static void Pacing()
        {
            Pacer pacer = null;
            foreach (Vector v in Vector.Read("pacing"))
            {
                bool Flag(int i) => v.Int(i) == 1;
                switch (v.Name)
                {
                    case "new":
                        pacer = new Pacer(0);
                        break;
                    case "restart":
                        pacer.Restart(new PacerSettings
                        {
                            Rate = new Rate(v.Int(0)), Mode = (Mode)v.Int(1), Spectating = Flag(2), Predicts = Flag(3), StateRate = v.Int(4),
                            MaxPrediction = v.Long(5), Lean = (Lean)v.Int(6), InputDelay = v.Int(7), InterpDelay = v.Long(8), SendRate = v.Int(9),
                        });
                        break;
                    case "link":
                        pacer.Link = (v.Long(0), v.Long(1), v.Int(2) / 1000.0);
                        break;
                    case "backlog":
                        pacer.IgnoreBacklog(v.Long(0), v.Long(1));
                        break;
                    case "rewind":
                        pacer.Rewind(v.Long(0));
                        break;
                    case "timing":
                        pacer.Observe(v.Long(0), v.Long(1), new Reading(v.Long(2), v.Long(3), Flag(4)), v.Long(5));
                        pacer.InputArrived(v.Long(0), v.Long(6), v.Long(7), v.Long(8));
                        break;
                    case "arrived":
                        pacer.Arrived(v.Long(0), v.Long(1));
                        break;
                    default:
                        pacer.BeginFrame(v.Long(0));
                        Instant at = pacer.Steer(v.Long(0), new Progress { Edge = v.Long(1), Last = v.Long(2), Started = true, Decided = Flag(3), Paused = Flag(4), Quiet = Flag(5) });
                        Equal((at.Own, at.Others, pacer.Input ?? 0, pacer.Lead, pacer.Buffer), (v.Long(6), v.Long(7), v.Long(8), v.Long(9), v.Long(10)), v.Place);
                        break;
                }
            }
        }

        /// <summary>Each name is there twice, and they are asked for backwards, which needs the index.</summary>
        static void Events()
        {
            const int count = 4000;
            var open = new OpenEvents();
            for (int i = 0; i < count; i++) open.Put(new MatchEvent(new GameEvent { Subject = (uint)i / 2 }, 5, (ulong)i + 1, Phase.Predicted, false));
            open.Orphan(5, 5);
            for (int i = count - 1; i >= 0; i--) Equal(open.Take(new GameEvent { Subject = (uint)i / 2 }, 4, 6, true, Likeness.Name).Key, (ulong)(i ^ 1) + 1, "the key");
            Equal(open.Count, 0, "events left");
        }
    }
}
