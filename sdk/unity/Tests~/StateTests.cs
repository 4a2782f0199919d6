using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using Arena;
using static Instep.Tests.Check;

namespace Instep.Tests
{
    static class StateTests
    {
        public static IEnumerable<(string, Action)> All(Servers servers)
        {
            yield return ("StateSync: views equal the server's, an undisturbed ship is never corrected, and nothing is allocated", () => Undisturbed(servers.Lossy));
            yield return ("StateSync: a wrong prediction is corrected, and a wrong view repaired", () => Wrong(servers.Lossy));
            yield return ("StateSync: a swarm, in fragments, obeys orders and is watched", () => Crowd(servers.Simulating));
            yield return ("StateSync: only the rows near the team come, and none slides in", () => Near(servers.Simulating));
        }

        static void Undisturbed(string server)
        {
            // An input that a busy machine sends too late is a disturbance too, so such a match proves nothing.
            for (int attempt = 1; !Fly(server, $"arena-{attempt}"); attempt++) That(attempt < 3, "the machine is quiet enough for a match with no late input");
        }

        static bool Fly(string server, string match)
        {
            const long length = 480;
            var request = new JoinRequest { Match = match, Mode = Mode.StateSync, Length = length };
            StateClient<State, Input> pilot = Connect(server, request), other = Connect(server, request);
            Prediction<Ship> ship = pilot.Predict(Shapes.Ship, Flight.Find, Flight.Step);
            var (dice, input, meter, frame) = (new Rand(1), new Input(), new Meter(), Stopwatch.StartNew());
            var (ahead, between, shots, longestFrame) = (0, 0, 0, 0L);
            Loop.While(() =>
            {
                long tick = pilot.ConfirmedTick;
                if (dice.Below(20) == 0) input = new Input { Forward = 50, Strafe = (sbyte)(dice.Below(101) - 50), Turn = (sbyte)(dice.Below(11) - 5) };
                // A shot into a wall is never seen, so it fires until one is: too few for a kill, which would change its score.
                (input.Dash, input.Fire) = (dice.Below(50) == 0, tick > 60 && shots == 0);
                meter.Begin(pilot.Stats.Dropped + other.Stats.Dropped);
                bool running = pilot.Update(input) | other.Update(new Input { Forward = 50, Turn = 3 });
                if (ship.Exists && pilot.View is State view)
                {
                    ahead += ship.Value.Pos != pilot.Confirmed.Ships[pilot.Seat].Pos ? 1 : 0;
                    between += view.Ships[other.Seat].Pos.X.Raw % (Fixed.One / 64).Raw != 0 ? 1 : 0;
                    shots += view.Shots.Count;
                    longestFrame = Math.Max(longestFrame, frame.ElapsedMilliseconds);
                }
                while (pilot.TryGetEvent(out _) | other.TryGetEvent(out _)) continue;
                if (tick > 240 && tick < length - 30 && pilot.Status.Stage == Stage.Playing) meter.End(pilot.Stats.Dropped + other.Stats.Dropped);
                frame.Restart();
                return running;
            });
            Equal((pilot.Error, pilot.Status.Outcome?.Ending, pilot.ConfirmedTick), (null, Ending.Finished, length), "the end");
            That(pilot.Stats.Desyncs == 0 && pilot.Session.Audit.Checked > length - 60, "the server found the hash of each decoded view right");
            That(ahead > 200 && between > 200 && shots > 0, $"its ship is ahead ({ahead}), and the other is between views ({between}), with shots ({shots})");
            if (pilot.Stats.Corrections > 0 && (pilot.Stats.InputsMissed > 0 || longestFrame > 150)) return false;
            Equal(pilot.Stats.Corrections, 0, "corrections");
            meter.CheckNone("two clients in StateSync");
            return true;
        }

        static void Wrong(string server)
        {
            StateClient<State, Input> client = Connect(server, new JoinRequest { Match = "wrong", Mode = Mode.StateSync, Length = 240 });
            int steps = 0;
            Prediction<Ship> ship = client.Predict(Shapes.Ship, Flight.Find, (ref Ship own, Input input, State world) =>
            {
                Flight.Step(ref own, input, world);
                if (++steps == 30) own.Pos.X += 4;
            });
            var drawn = new List<double>();
            Loop.While(() =>
            {
                bool running = client.Update(default);
                if (ship.Exists) drawn.Add((double)(ship.Value.Pos.X - client.Confirmed.Ships[client.Seat].Pos.X));
                if (running && client.ConfirmedTick > 120 && client.Stats.Desyncs == 0) client.Confirmed.Ships[9].Score = 7;
                return running;
            });
            That(client.Stats.Corrections > 0 && drawn.Exists(error => error > 3.9), "the wrong ship was drawn, and corrected");
            That(drawn.FindAll(error => error > 0.01 && error < 1).Count >= 2 && Math.Abs(drawn[drawn.Count - 1]) < 1e-6, "the error faded out");
            That(client.Stats.Desyncs > 0 && client.Session.Audit.Checked > 200, "the view was repaired");
        }

        static void Crowd(string server)
        {
            StateClient<Swarm.State, Swarm.Input> Enter(JoinRequest request) =>
                new StateClient<Swarm.State, Swarm.Input>(Swarm.Game.Info, Loop.Join(server, Swarm.Game.Info, request));
            byte[] options = System.Text.Encoding.UTF8.GetBytes("{\"units\": 4000}");
            var player = Enter(new JoinRequest { Match = "swarm", Mode = Mode.StateSync, Length = 200, Options = options });
            var watcher = Enter(new JoinRequest { Match = "swarm", Spectate = true });
            var moved = new HashSet<uint>();
            Loop.While(() =>
            {
                var input = new Swarm.Input { Orders = new Slice<Swarm.Order>() };
                if (player.Status.Stage == Stage.Playing && moved.Count == 0)
                {
                    foreach (uint id in player.Confirmed.Units)
                    {
                        if (moved.Count % 32 == 0) input.Orders.Add(new Swarm.Order { Units = new Slice<uint>(), Goal = player.Confirmed.Bases[4] });
                        input.Orders[input.Orders.Count - 1].Units.Add(id);
                        moved.Add(id);
                    }
                }
                return player.Update(input) | watcher.Update(default);
            });
            Equal((player.Error, watcher.Error, player.ConfirmedTick, watcher.ConfirmedTick), (null, null, 200L, 200L), "the end");
            That(player.Stats.Desyncs == 0 && player.Session.Audit.Checked > 150, "the server found the hash of each decoded view right");
            Swarm.State last = player.View;
            bool Near(Swarm.Spot goal) => Math.Abs(goal.X - last.Bases[4].X) < 12 && Math.Abs(goal.Y - last.Bases[4].Y) < 12; // they form a square
            int obeyed = moved.Count(id => last.Units.Contains(id) && Near(last.Units[id].Goal));
            That(moved.Count >= 400 && obeyed == moved.Count, $"{obeyed} of {moved.Count} units have their order");
        }

        static void Near(string server)
        {
            var request = new JoinRequest { Match = "parade", Length = 120 };
            var client = new StateClient<Parade.Street, Parade.Cheer>(Parade.Game.Info, Loop.Join(server, Parade.Game.Info, request));
            var seen = new HashSet<uint>();
            Loop.While(() =>
            {
                bool running = client.Update(default);
                if (!(client.View is Parade.Street view)) return running;
                foreach (uint id in view.Marchers)
                {
                    double x = (double)view.Marchers[id].Pos.X;
                    That(Math.Min(Math.Abs(x), Math.Abs(x - 100)) < 12, $"marcher {id} at {x} is near the team");
                    seen.Add(id);
                }
                return running;
            });
            Equal((client.Error, client.Stats.Desyncs, client.Confirmed.Marchers.Count), (null, 0, 36), "the end");
            That(seen.Count > 60, $"marchers came and went: {seen.Count}");
        }

        static StateClient<State, Input> Connect(string server, JoinRequest request) =>
            new StateClient<State, Input>(Game.Info, Loop.Join(server, Game.Info, request));
    }
}
