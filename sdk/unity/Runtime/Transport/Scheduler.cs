using System;
using System.Collections.Concurrent;
using System.Diagnostics;
using System.Threading;
using System.Threading.Tasks;

namespace Instep
{
    /// <summary>
    /// Runs background work: on the thread pool or, without threads, a step in each frame. So that one piece of code serves both,
    /// that work waits only through this class, and never uses ConfigureAwait(false), which would send it to the pool.
    /// </summary>
    internal sealed class Scheduler : SynchronizationContext
    {
        const int PollMilliseconds = 5;

        static readonly Stopwatch Clock = Stopwatch.StartNew();

        readonly ConcurrentQueue<(SendOrPostCallback Step, object? State)> queued = new ConcurrentQueue<(SendOrPostCallback, object?)>();

        public Scheduler(bool threads) => Threads = threads;

        public static long Now => Durations.FromTimeSpan(Clock.Elapsed);

        public bool Threads { get; }

        public Task<T> Start<T>(Func<Task<T>> work)
        {
            if (Threads) return Task.Run(work);
            using (new Installed(this)) return work();
        }

        /// <summary>Starts work that a caller will await. Without threads, the caller's own frame loop drives it, if it has one.</summary>
        public Task<T> StartAwaitable<T>(Func<Task<T>> work) => Threads || Current == null ? Start(work) : Drive(Start(work));

        /// <summary>Runs work that blocks. Without threads it runs at once.</summary>
        public void Run(Action work)
        {
            if (Threads) Task.Run(work);
            else work();
        }

        /// <summary>Waits until a condition holds, and reports false if a deadline came first.</summary>
        public async Task<bool> Until(Func<bool> condition, long deadline, CancellationToken cancel)
        {
            while (!condition())
            {
                cancel.ThrowIfCancellationRequested();
                if (Now >= deadline) return false;
                if (Threads) await Task.Delay(PollMilliseconds);
                else await Task.Yield();
            }
            return true;
        }

        public Task Sleep(long duration, CancellationToken cancel) => Until(() => false, Now + duration, cancel);

        /// <summary>Runs the steps that wait now. Those that they queue are for the next call.</summary>
        public void RunQueued()
        {
            if (queued.IsEmpty) return;
            using var installed = new Installed(this);
            for (int n = queued.Count; n > 0 && queued.TryDequeue(out var next); n--) next.Step(next.State);
        }

        public override void Post(SendOrPostCallback step, object? state) => queued.Enqueue((step, state));

        public override SynchronizationContext CreateCopy() => this;

        async Task<T> Drive<T>(Task<T> work)
        {
            for (; !work.IsCompleted; RunQueued()) await Task.Yield();
            return await work;
        }

        readonly struct Installed : IDisposable
        {
            readonly SynchronizationContext? before;

            public Installed(Scheduler scheduler)
            {
                before = Current;
                SetSynchronizationContext(scheduler);
            }

            public void Dispose() => SetSynchronizationContext(before);
        }
    }
}
