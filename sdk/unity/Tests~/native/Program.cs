using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Text.RegularExpressions;
using System.Threading;
using Instep;
using ArenaClient = Instep.NativeClient<NativeArena.State, NativeArena.Input>;
using Input = NativeArena.Input;

/// <summary>Plays one game through its C library, against a real server. Usage: Native.exe FOLDER arena|awkward.</summary>
static class Program
{
    const BindingFlags Members = BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic;

    static string url, folder;

    static int Main(string[] args)
    {
        bool arena = args[1] == "arena";
        folder = Path.Combine(args[0], "data", $"native-{Guid.NewGuid()}");
        var start = new ProcessStartInfo(Path.Combine(args[0], arena ? "instep" : "rig"), "serve --listen 127.0.0.1:0 --webtransport off")
        {
            UseShellExecute = false,
            RedirectStandardOutput = true,
            RedirectStandardError = true,
        };
        using Process server = Process.Start(start);
        try
        {
            server.BeginErrorReadLine();
            url = Regex.Match(server.StandardOutput.ReadLine(), @"http://\S+").Value;
            if (!arena) return Run("every kind of field is what the pure client has", EveryField);
            int failed = Enum.GetValues(typeof(Mode)).Cast<Mode>().Sum(mode => Run($"two players in {mode}", () => Play(mode)));
            failed += Run("garbage collections stop threads in and out of the library", Collections);
            failed += Run("the end of a match", End) + Run("refusals", Refusals) + Run("the sample behaviour, with Resume", Behaviour);
            return failed + (Type.GetType("Mono.Runtime") == null ? 0 : Run("unloading the domain disconnects", Unload));
        }
        finally
        {
            server.Kill();
        }
    }

    static int Run(string name, Action test)
    {
        try
        {
            test();
            Console.WriteLine($"ok    native: {name}");
            return 0;
        }
        catch (Exception e)
        {
            Console.WriteLine($"FAIL  native: {name}\n{e}");
            return 1;
        }
    }

    static void Check(bool holds, string what)
    {
        if (!holds) throw new Exception($"Expected {what}.");
    }

    static void Until(string what, Action frame, Func<bool> done)
    {
        var clock = Stopwatch.StartNew();
        do
        {
            if (clock.Elapsed.TotalSeconds > 60) throw new TimeoutException($"Waited in vain for {what}.");
            frame();
            Thread.Sleep(8);
        }
        while (!done());
    }

    static Ticket Join(GameInfo game, JoinRequest request) => Ticket.JoinAsync(url, game, request).GetAwaiter().GetResult();

    static ArenaClient Connect(JoinRequest request, ClientOptions options = null) =>
        new ArenaClient(NativeArena.Game.Library, Join(NativeArena.Game.Info, request), options);

    static void Play(Mode mode)
    {
        using ArenaClient ann = Connect(new JoinRequest { Match = $"{mode}", Mode = mode, Player = "ánn" });
        using ArenaClient bob = Connect(new JoinRequest { Match = $"{mode}" }, new ClientOptions { Transport = TransportKind.WebSocket });
        Check(ann.View == null && ann.Status.Stage == Stage.Connecting, "no picture at first");
        var input = new Input();
        int frames = 0, allocating = 0, fired = 0, shots = 0;
        void Frame()
        {
            long before = GC.GetAllocatedBytesForCurrentThread();
            Check(ann.Update(input) && bob.Update(default), "the match to go on");
            while (ann.TryGetEvent(out MatchEvent e)) fired += e.Phase == Phase.Confirmed && e.Event.Kind == 2 && e.Event.Subject == ann.Seat ? 1 : 0;
            if (ann.View != null && ann.Stats.Desyncs == 0 && ann.Confirmed != null && ann.Predicted != null && bob.View != null)
            {
                foreach (uint id in ann.View.Shots) shots += ann.View.Shots[id].Owner == ann.Seat ? 1 : 0;
            }
            frames++;
            if (GC.GetAllocatedBytesForCurrentThread() > before) allocating++;
        }
        Until("her name in his picture", Frame, () => bob.View?.Names[ann.Seat].ToString() == "ánn" && ann.Status.Stage == Stage.Playing);
        Vec2 start = bob.View.Ships[ann.Seat].Pos;
        input = new Input { Forward = 50, Turn = 3, Fire = true };
        Until("her ship to move and fire", Frame, () => !bob.View.Ships[ann.Seat].Pos.Equals(start) && fired > 0 && shots > 0);

        (frames, allocating) = (0, 0);
        Until("150 frames", Frame, () => frames == 150);
        Check(allocating <= 10, $"allocation only when a list grows, and not in {allocating} frames");
        Console.WriteLine($"      {allocating} of {frames} frames allocated");
        Check(ann.Stats.BytesReceived > 0 && ann.Stats.Rtt > TimeSpan.Zero && ann.ConfirmedTick > 0 && bob.Transport == TransportKind.WebSocket, "stats");

        // Both runtimes use signals for these, and so does Go.
        Check(Throws<NullReferenceException>(() => ((int[])null)[0]++) != null, "a null to be caught");
        GC.Collect();

        Message message = default;
        Check(ann.Send(new byte[] { 1, 0, 2 }, bob.Seat), "to send");
        Until("a message", Frame, () => bob.TryGetMessage(out message));
        Check(message.From == ann.Seat && message.Data.SequenceEqual(new byte[] { 1, 0, 2 }), "her message");

        ann.Dispose();
        Check(!ann.Update(input) && ann.Error == null && !ann.TryGetEvent(out _) && !ann.Send(new byte[1]), "a closed client to do nothing");
        Until("her ship to go", () => bob.Update(default), () => bob.View.Names[ann.Seat].ToString() == "");
    }

    // .NET stops its threads with a signal. Its handler fits neither on a signal stack nor on a goroutine's.
    static void Collections()
    {
        using ArenaClient client = Connect(new JoinRequest { Match = "collections" });
        bool done = false;
        var collector = new Thread(() =>
        {
            for (var clock = Stopwatch.StartNew(); clock.ElapsedMilliseconds < 3000; Thread.Sleep(1)) GC.Collect(0);
            Volatile.Write(ref done, true);
        });
        collector.Start();
        for (var dice = new Random(1); !Volatile.Read(ref done);)
        {
            Check(client.Update(default), "the match to go on");
            Check(Enumerable.Range(0, dice.Next(200)).Select(i => $"{i}").OrderBy(text => text).Count() < 200, "managed code to run");
        }
        collector.Join();
        Until("a picture", () => client.Update(default), () => client.View != null);
    }

    static void End()
    {
        using ArenaClient client = Connect(new JoinRequest { Match = "short", Length = 20 });
        Until("the end", () => { }, () => !client.Update(default));
        Outcome outcome = client.Status.Outcome;
        Check(client.Error == null && outcome.Ending == Ending.Finished && outcome.Tick == 20 && outcome.Hash != 0 && client.View != null, "its outcome");
    }

    static T Throws<T>(Action action) where T : Exception
    {
        try
        {
            action();
        }
        catch (T e)
        {
            return e;
        }
        throw new Exception($"Expected a {typeof(T).Name}.");
    }

    static void Refusals()
    {
        Ticket other = Join(new GameInfo("other", "1", 2, 30), new JoinRequest());
        foreach (Ticket ticket in new[] { other, Ticket.Offline(NativeArena.Game.Info) })
        {
            InstepException e = Throws<InstepException>(() => new ArenaClient(NativeArena.Game.Library, ticket));
            Check(e.Failure == Failure.Version && e.Message.Length > 20, $"Version, and not {e.Failure}: {e.Message}");
        }
    }

    static void Behaviour()
    {
        UnityEngine.Application.persistentDataPath = folder;
        var behaviour = new NativeArena.ArenaBehaviour { Server = url, Match = "sample", Player = "cy", Resume = true };
        void Call(string name) => behaviour.GetType().GetMethod(name, Members).Invoke(behaviour, null);
        for (int run = 0; run < 2; run++) // the second would be refused as Seated without the saved ticket
        {
            Call("OnEnable");
            Until("its ship to fly", () => Call("Update"), () => behaviour.Client?.View?.Ships[0].Vel.Equals(default(Vec2)) == false);
            Check(behaviour.Client.Seat == 0 && UnityEngine.GameObject.All.Count > behaviour.Client.View.Obstacles.Count, "the first seat, walls and a ship");
            Call("OnDisable");
        }
    }

    // Unity's editor unloads the domain of the scripts at each reload. The library has to work again after it.
    static void Unload()
    {
        using ArenaClient witness = Connect(new JoinRequest { Match = "reload" });
        // Only Mono can make a domain, so .NET's compiler must not see these calls.
        var domain = (AppDomain)typeof(AppDomain).GetMethod("CreateDomain", new[] { typeof(string) }).Invoke(null, new object[] { "scripts" });
        domain.SetData("ticket", Join(NativeArena.Game.Info, new JoinRequest { Match = "reload" }).Json);
        MethodInfo callBack = typeof(AppDomain).GetMethod("DoCallBack");
        callBack.Invoke(domain, new object[] { Delegate.CreateDelegate(callBack.GetParameters()[0].ParameterType, typeof(Program), nameof(Leak)) });
        Check(witness.Update(default), "clients to be open before");
        typeof(AppDomain).GetMethod("Unload").Invoke(null, new object[] { domain });
        Check(!witness.Update(default), "every client to be closed");
        using ArenaClient again = Connect(new JoinRequest { Match = "reload" });
        Until("play after the reload", () => again.Update(default), () => again.Status.Stage == Stage.Playing);
    }

    static void Leak() => new ArenaClient(NativeArena.Game.Library, Ticket.Parse((string)AppDomain.CurrentDomain.GetData("ticket"))).Update(default);

    static void EveryField()
    {
        const int length = 240;
        JoinRequest Request(bool spectate) => new JoinRequest { Match = "m", Mode = Mode.StateSync, Spectate = spectate, Length = length };
        NativeClient<NativeAwkward.World, NativeAwkward.Choices> Native(bool spectate) =>
            new NativeClient<NativeAwkward.World, NativeAwkward.Choices>(NativeAwkward.Game.Library, Join(NativeAwkward.Game.Info, Request(spectate)));
        using var player = Native(spectate: false);
        using var native = Native(spectate: true);
        using var pure = new StateClient<Awkward.World, Awkward.Choices>(Awkward.Game.Info, Join(Awkward.Game.Info, Request(spectate: true)));

        // A stick that is held at -3 makes Shapes fall by 2,997 a tick. The lists make the library follow pointers.
        var input = new NativeAwkward.Choices { Sticks = new[] { new short[] { -3, 1 }, null }, Say = "héllo", Fixed = new Slice<NativeAwkward.FixedItem>() };
        input.Fixed.Add(new NativeAwkward.FixedItem { On = true });
        Until("the end", () =>
        {
            if (native.Confirmed != null && pure.Confirmed != null && native.ConfirmedTick == pure.ConfirmedTick) Compare(native.Confirmed, pure.Confirmed, "state");
        }, () => !(player.Update(input) | native.Update(default) | pure.Update(default)));
        Check(native.ConfirmedTick == length && pure.ConfirmedTick == length, $"the last tick, and not {native.ConfirmedTick} and {pure.ConfirmedTick}: {native.Error} {pure.Error}");
        Compare(native.Confirmed, pure.Confirmed, "state");
        int gained = (short)(native.Confirmed.Shapes_ + 3000 * length);
        Check(gained > 0 && gained <= 3 * length && gained % 3 == 0, $"3 for each tick with the input, and not {gained}: {player.Error}");
    }

    static void Compare(object got, object want, string path)
    {
        Type type = got.GetType();
        if (type.IsArray || type.IsGenericType)
        {
            var (ours, theirs) = (Elements(got), Elements(want));
            Check(ours.Select(e => e.Key).SequenceEqual(theirs.Select(e => e.Key)), $"the same keys in {path}");
            for (int i = 0; i < ours.Length; i++) Compare(ours[i].Value, theirs[i].Value, $"{path}[{ours[i].Key}]");
        }
        else if (type.Namespace == nameof(NativeAwkward))
        {
            foreach (FieldInfo f in type.GetFields()) Compare(f.GetValue(got), want.GetType().GetField(f.Name).GetValue(want), $"{path}.{f.Name}");
        }
        else Check(got.Equals(want), $"{path} to be {want}, and not {got}");
    }

    static (object Key, object Value)[] Elements(object list) => list is Array array
        ? array.Cast<object>().Select((item, i) => ((object)i, item)).ToArray()
        : ((IEnumerable<(object, object)>)list.GetType().GetInterface("IElements").GetMethod("Elements").Invoke(list, null)).ToArray();
}
