using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Net.Http;
using System.Threading;

namespace Instep.Tests
{
    /// <summary>The Go processes that the tests play against.</summary>
    sealed class Servers : IDisposable
    {
        readonly List<Process> started = new List<Process>();

        public Servers()
        {
            Direct = Listen("instep", "serve --listen 127.0.0.1:0 --log-level error");
            Lossy = Listen("rig", $"proxy {Direct}");
            Simulating = Listen("rig", $"proxy {Listen("rig", "serve --listen 127.0.0.1:0 --log-level error")}");
        }

        /// <summary><c>instep serve</c>, which runs the arena and is a relay for coins.</summary>
        public string Direct { get; }

        /// <summary>The same, behind a round trip of 80 ms with jitter, 5% loss, duplicates and damaged packets.</summary>
        public string Lossy { get; }

        /// <summary>A server that runs coins and the swarm in Go, behind a link as bad.</summary>
        public string Simulating { get; }

        public static string NewFolder() => Path.Combine(Program.Folder, "data", Guid.NewGuid().ToString());

        public static string UrlOf(Process server) => server.StandardOutput.ReadLine().Split(' ').Last();

        public static void Admin(HttpMethod method, string url, string json)
        {
            using var http = new HttpClient();
            http.SendAsync(new HttpRequestMessage(method, url) { Content = new StringContent(json) }).Result.EnsureSuccessStatusCode();
        }

        /// <summary>Runs a program to its end, and returns all that it printed.</summary>
        public static (int Status, string Output) Run(string program, string arguments)
        {
            using var process = Process.Start(new ProcessStartInfo(program, arguments) { RedirectStandardOutput = true, RedirectStandardError = true, UseShellExecute = false });
            var errors = process.StandardError.ReadToEndAsync();
            string output = process.StandardOutput.ReadToEnd() + errors.Result;
            process.WaitForExit();
            return (process.ExitCode, output);
        }

        public Process Start(string program, string arguments, bool quiet = false)
        {
            var info = new ProcessStartInfo(Path.Combine(Program.Folder, program), arguments) { RedirectStandardOutput = true, RedirectStandardError = quiet, UseShellExecute = false };
            Process process = Process.Start(info);
            if (quiet) process.BeginErrorReadLine();
            lock (started) started.Add(process);
            return process;
        }

        public void Dispose()
        {
            foreach (Process process in started.Where(process => !process.HasExited)) process.Kill();
        }

        string Listen(string program, string arguments) => UrlOf(Start(program, arguments));
    }

    static class Loop
    {
        public static Ticket Join(string server, GameInfo game, JoinRequest request) => Ticket.JoinAsync(server, game, request).GetAwaiter().GetResult();

        /// <summary>Runs a frame about 60 times a second, for as long as it returns true.</summary>
        public static void While(Func<bool> frame)
        {
            for (var clock = Stopwatch.StartNew(); frame(); Thread.Sleep(15)) Check.That(clock.Elapsed.TotalSeconds < 70, "it ends in time");
        }

        /// <summary>Updates them all, and reports whether any goes on.</summary>
        public static bool Update(params Bot[] bots) => bots.Count(bot => bot.Update()) > 0;
    }

    /// <summary>Counts what a stretch of frames allocates on this thread.</summary>
    sealed class Meter
    {
        long before, bytes;
        int frames, allocating, dropped;

        public void Begin(int droppedSoFar) => (before, dropped) = (GC.GetAllocatedBytesForCurrentThread(), droppedSoFar);

        /// <summary>A frame with a bad packet does not count, since .NET's AesGcm throws to refuse one.</summary>
        public void End(int droppedSoFar)
        {
            long taken = GC.GetAllocatedBytesForCurrentThread() - before;
            if (droppedSoFar > dropped) return;
            (frames, allocating, bytes) = (frames + 1, allocating + (taken > 0 ? 1 : 0), bytes + taken);
        }

        /// <summary>Now and then a list may still grow past its greatest length so far.</summary>
        public void CheckNone(string what)
        {
            Console.WriteLine($"      {what}: {bytes} bytes in {allocating} of {frames} frames");
            Check.That(frames > 100 && allocating <= frames / 50, "frames allocate nothing");
        }
    }
}
