using System;
using System.Runtime.InteropServices;
using System.Text;
using System.Threading;

namespace Instep
{
    /// <summary>
    /// Plays a Go game in any mode, on the C library that holds its rules and the Go client. It has the members of the other
    /// clients. Its states are null until the match has loaded. They are for reading, and good until the next Update.
    /// It belongs to one thread, and holds the library's memory until Dispose or Disconnect.
    /// </summary>
    public sealed class NativeClient<TState, TInput> : IClient<TInput> where TState : class, new() where TInput : struct
    {
        static int watchingUnload;

        readonly INativeGame<TState, TInput> library;
        readonly NativeWriter writer = new NativeWriter();
        readonly NativeRecords records = new NativeRecords();
        readonly Copy view, confirmed, predicted;
        readonly Inbox events, messages;
        ulong handle; // 0 once it is closed
        long updates;

        /// <summary>Starts to connect. Of the options, NoFade, Platform and Impairment have no effect.</summary>
        /// <exception cref="InstepException">The library is missing or from another build, or the ticket is offline or for another game.</exception>
        public NativeClient(INativeGame<TState, TInput> library, Ticket ticket, ClientOptions? options = null)
        {
            options ??= new ClientOptions();
            if (options.InputDelay < 0 || options.SendRate < 0) throw new ArgumentException("InputDelay and SendRate cannot be negative.");
            if (ticket.Local != null) throw new InstepException(Failure.Version, "A NativeClient cannot play offline: join a server.");
            (this.library, Seat) = (library, ticket.Seat);
            CheckLibrary();
            (view, confirmed, predicted) = (new Copy(this, library.View), new Copy(this, library.Confirmed), new Copy(this, library.Predicted));
            (events, messages) = (new Inbox(library.TakeEvents, NativeRecords.EventSize), new Inbox(library.TakeMessages, NativeRecords.MessageSize));

            // The library outlives a reload of scripts, and a client that nobody closed would keep its socket there for ever.
            if (Interlocked.Exchange(ref watchingUnload, 1) == 0) AppDomain.CurrentDomain.DomainUnload += (_, _) => library.DisconnectAll();

            NativeRecords.Write(writer, options);
            GCHandle pin = writer.Pin();
            var code = (NativeCode)library.Connect(Encoding.UTF8.GetBytes(ticket.Json + "\0"), pin.AddrOfPinnedObject(), out handle);
            pin.Free();
            if (code != NativeCode.Ok) throw ErrorOf(code);
        }

        delegate int Getter(ulong client, out IntPtr image);

        /// <inheritdoc cref="Client{TInput}.Seat"/>
        public int Seat { get; }

        /// <inheritdoc cref="Client{TInput}.Status"/>
        public Status Status => records.Status;

        /// <summary>Measurements of the link, rollbacks and desyncs. Lead and Corrections stay zero.</summary>
        public Stats Stats => WithStats().Stats;

        /// <inheritdoc cref="Client{TInput}.Error"/>
        public InstepException? Error { get; private set; }

        /// <inheritdoc cref="Client{TInput}.InputFull"/>
        public bool InputFull { get; private set; }

        /// <inheritdoc cref="Client{TInput}.ConfirmedTick"/>
        public long ConfirmedTick => records.ConfirmedTick;

        /// <summary>The transport that it uses or is trying.</summary>
        public TransportKind? Transport => WithStats().Transport;

        /// <summary>The state to draw: predicted as the mode allows, blended for this instant, with corrections fading out.</summary>
        public TState? View => view.State;

        /// <summary>The ticks at which View shows the seat's own part, and the rest.</summary>
        public (double Own, double Others) Shown => records.Shown;

        /// <summary>The newest final state; in StateSync, the newest view.</summary>
        public TState? Confirmed => confirmed.State;

        /// <summary>The newest state that has been simulated.</summary>
        public TState? Predicted => predicted.State;

        /// <summary>Samples an input and brings the game up to now. Give each press and order in one Update only.</summary>
        /// <returns>False once it is over: see <see cref="Status"/> and <see cref="Error"/>.</returns>
        /// <exception cref="ArgumentException">The library cannot take the input. Play goes on.</exception>
        public bool Update(in TInput input)
        {
            if (Status.Stage == Stage.Over) return false;
            writer.Reset();
            library.Write(writer, input);
            GCHandle pin = writer.Pin();
            var code = (NativeCode)library.Update(handle, pin.AddrOfPinnedObject());
            pin.Free();
            updates++;
            InputFull = code == NativeCode.InputFull;
            if (code == NativeCode.BadInput) throw new ArgumentException(ErrorText());
            if (code is not (NativeCode.Ok or NativeCode.InputFull or NativeCode.MatchOver or NativeCode.Closed)) Error = ErrorOf(code);
            if (library.GetStatus(handle, out IntPtr status) == 0) records.ReadStatus(new NativeImage(status));
            else Forget();

            // The library may reach its last stage before it has the outcome.
            bool goesOn = handle != 0 && code is NativeCode.Ok or NativeCode.InputFull;
            if (!goesOn) records.Status.Stage = Stage.Over;
            else if (Status.Stage == Stage.Over) records.Status.Stage = Stage.Waiting;
            return goesOn;
        }

        /// <inheritdoc cref="Client{TInput}.TryGetEvent"/>
        public bool TryGetEvent(out MatchEvent e)
        {
            bool found = events.TryTake(handle, out NativeImage item);
            e = found ? NativeRecords.EventOf(item) : default;
            return found;
        }

        /// <inheritdoc cref="Client{TInput}.TryGetMessage"/>
        public bool TryGetMessage(out Message message)
        {
            bool found = messages.TryTake(handle, out NativeImage item);
            message = found ? NativeRecords.MessageOf(item) : default;
            return found;
        }

        /// <inheritdoc cref="Client{TInput}.Send"/>
        public bool Send(ReadOnlySpan<byte> data, params int[] to) =>
            library.Send(handle, data.ToArray(), (ulong)data.Length, to.Length == 0 ? null : Array.ConvertAll(to, seat => checked((byte)seat)), (ulong)to.Length) == 0;

        /// <inheritdoc cref="Client{TInput}.SendTo"/>
        public bool SendTo(ReadOnlySpan<byte> data, int[] seats) => seats.Length == 0 || Send(data, seats);

        /// <inheritdoc cref="Client{TInput}.Ready"/>
        public void Ready() => library.Ready(handle);

        /// <inheritdoc cref="Client{TInput}.SetPaused"/>
        public void SetPaused(bool paused) => library.SetPaused(handle, (byte)(paused ? 1 : 0));

        /// <inheritdoc cref="Client{TInput}.NetworkChanged"/>
        public void NetworkChanged() => library.NetworkChanged(handle);

        /// <inheritdoc cref="Client{TInput}.Disconnect"/>
        public void Disconnect()
        {
            if (handle != 0) library.Disconnect(handle);
            Forget();
        }

        /// <inheritdoc cref="Client{TInput}.Dispose"/>
        public void Dispose()
        {
            if (handle != 0) library.Close(handle);
            Forget();
        }

        void Forget() => (handle, records.Status.Stage) = (0, Stage.Over);

        void CheckLibrary()
        {
            string name = library.Info.Name;
            try
            {
                if (library.AbiVersion() >= library.NeededAbiVersion && library.Layout() == library.Info.Layout) return;
            }
            catch (DllNotFoundException e)
            {
                throw new InstepException(Failure.Version,
                    $"The library of {name} was not found: run build native for this platform, and put it in Assets/Plugins or beside the program.", e);
            }
            throw new InstepException(Failure.Version,
                $"The library of {name} and its C# types are from different builds: run build native and gen csharp --native again. Then restart the editor, which keeps the old library.");
        }

        NativeRecords WithStats()
        {
            if (handle != 0 && library.GetStats(handle, out IntPtr stats) == 0) records.ReadStats(new NativeImage(stats));
            return records;
        }

        string ErrorText() => Marshal.PtrToStringUTF8(library.ErrorText()) ?? "";

        InstepException ErrorOf(NativeCode code) => new InstepException(NativeRecords.FailureOf(code), ErrorText());

        /// <summary>One of the library's states as C# objects. It is copied when it is first asked for after an Update.</summary>
        sealed class Copy
        {
            readonly NativeClient<TState, TInput> client;
            readonly Getter get;
            TState? state;
            long copiedAt;

            public Copy(NativeClient<TState, TInput> client, Getter get) => (this.client, this.get) = (client, get);

            public TState? State
            {
                get
                {
                    if (copiedAt == client.updates || get(client.handle, out IntPtr image) != 0 || image == IntPtr.Zero) return state;
                    bool first = state == null;
                    client.library.Read(new NativeImage(image), state ??= new TState(), constants: first);
                    copiedAt = client.updates;
                    return state;
                }
            }
        }

        /// <summary>Hands out the items of the library's last list, and then asks for the next.</summary>
        sealed class Inbox
        {
            readonly Getter take;
            readonly int itemSize;
            NativeImage next;
            int left;

            public Inbox(Getter take, int itemSize) => (this.take, this.itemSize) = (take, itemSize);

            public bool TryTake(ulong handle, out NativeImage item)
            {
                if (handle == 0) left = 0; // the list has been freed
                else if (left == 0 && take(handle, out IntPtr list) == 0) left = new NativeImage(list).List(0, out next);
                item = next;
                if (left == 0) return false;
                (next, left) = (next.At(itemSize), left - 1);
                return true;
            }
        }
    }
}
