using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Threading;

namespace Instep.Tests
{
    /// <summary>Runs the tests whose names contain one of the words after the first argument, which is the folder that test.sh has built into.</summary>
    static class Program
    {
        public static string Folder = "";

        static int ran, failures;

        /// <summary>The program that runs these tests.</summary>
        public static string Runtime => Type.GetType("Mono.Runtime") == null ? "dotnet" : "mono";

        /// <summary>The path of an assembly that was built for this runtime.</summary>
        public static string Beside(string name) => System.IO.Path.Combine(Folder, Runtime, name);

        static int Main(string[] args)
        {
            Folder = args[0];
            bool Chosen((string Name, Action Run) test) => args.Length < 2 || args.Skip(1).Any(test.Name.Contains);
            var inTurn = new[] { NumberTests.All, WireTests.All, PacingTests.All, SchemaTests.All, IdentityTests.All, DescribedTests.All, OfflineTests.All, DeterminismTests.All, StarterTests.All() };
            foreach (var test in inTurn.SelectMany(tests => tests).Where(Chosen)) Run(test);

            // Mono reads each child's output on a thread of the pool, which grows slowly. A WebSocket would wait seconds for one.
            ThreadPool.SetMinThreads(64, 64);

            // Matches take real time, so they are played side by side.
            using var servers = new Servers();
            RunTogether(FrameTests.All(servers).Concat(StateTests.All(servers)).Concat(ClientTests.All(servers)).Where(Chosen));
            RunTogether(TransportTests.All(servers).Concat(NetworkTests.All(servers)).Concat(BehaviourTests.All(servers)).Concat(RecordTests.All(servers)).Concat(BrowserTests.All(servers)).Where(Chosen));
            if (ran == 0) Console.WriteLine("FAIL  no test has such a name");
            return ran > 0 && failures == 0 ? 0 : 1;
        }

        static void RunTogether(IEnumerable<(string Name, Action Run)> tests)
        {
            List<Thread> matches = tests.Select(test => new Thread(() => Run(test))).ToList();
            foreach (Thread match in matches)
            {
                match.Start();
                Thread.Sleep(300);
            }
            matches.ForEach(match => match.Join());
        }

        static void Run((string Name, Action Run) test)
        {
            var clock = Stopwatch.StartNew();
            Interlocked.Increment(ref ran);
            try
            {
                test.Run();
                Console.WriteLine($"ok    {test.Name} ({clock.Elapsed.TotalSeconds:0.0} s)");
            }
            catch (Exception e)
            {
                Interlocked.Increment(ref failures);
                Console.WriteLine($"FAIL  {test.Name}: {e}");
            }
        }
    }

    static class Check
    {
        public static void That(bool condition, string claim)
        {
            if (!condition) throw new Exception($"not true: {claim}");
        }

        public static void Equal<T>(T got, T want, string what)
        {
            if (!EqualityComparer<T>.Default.Equals(got, want)) throw new Exception($"{what}: got {got}, want {want}");
        }

        public static void Bytes(ReadOnlySpan<byte> got, ReadOnlySpan<byte> want, string what) =>
            Equal(BitConverter.ToString(got.ToArray()), BitConverter.ToString(want.ToArray()), what);

        public static T Throws<T>(Action work, string what) where T : Exception
        {
            try
            {
                work();
            }
            catch (T e)
            {
                return e;
            }
            throw new Exception($"{what}: no {typeof(T).Name}");
        }

        public static void Fails(Failure want, Action work, string what) => Equal(Throws<InstepException>(work, what).Failure, want, what);
    }

    /// <summary>One line of a file that the Go program in rig wrote.</summary>
    sealed class Vector
    {
        readonly string[] words;

        Vector(string line, string place) => (words, Place) = (line.Split(' '), place);

        public string Name => words[0];

        public string Place { get; }

        public IEnumerable<string> Values => words.Skip(1);

        public static Vector[] Read(string file)
        {
            Vector[] vectors = System.IO.File.ReadLines($"{Program.Folder}/vectors/{file}").Select((line, i) => new Vector(line, $"{file}:{i + 1}")).ToArray();
            Check.That(vectors.Length > 10, $"{file} has vectors");
            return vectors;
        }

        public long Long(int i) => long.Parse(words[i + 1]);

        public int Int(int i) => int.Parse(words[i + 1]);

        public byte[] Bytes(int i) => Enumerable.Range(0, words[i + 1].Length / 2).Select(at => Convert.ToByte(words[i + 1].Substring(2 * at, 2), 16)).ToArray();
    }
}
