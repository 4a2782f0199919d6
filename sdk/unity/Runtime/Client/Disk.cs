using System;
using System.IO;
using System.Linq;
using System.Text;

namespace Instep
{
    /// <summary>A final state, and the epoch under which the client got it.</summary>
    internal sealed class SavedState
    {
        public readonly uint Epoch;
        public readonly long Tick;
        public readonly byte[] State;

        public SavedState(uint epoch, long tick, byte[] state) => (Epoch, Tick, State) = (epoch, tick, state);
    }

    /// <summary>
    /// A client's ticket and snapshots. They are only a shortcut back into a match, so a file that cannot
    /// be read or written is ignored.
    /// </summary>
    internal sealed class Disk
    {
        const string TicketFile = "ticket.json";
        const byte Format = 1;

        readonly ClientPlatform platform;
        readonly string folder;
        readonly Ticket ticket;
        readonly IHost host;

        public Disk(ClientPlatform platform, string folder, Ticket ticket, IHost host)
        {
            (this.platform, this.folder, this.ticket, this.host) = (platform, folder, ticket, host);
            (Checked, Timed) = (new Slot(this, "checked.state"), new Slot(this, "timed.state"));
        }

        /// <summary>The last state whose checksum the server found right.</summary>
        public Slot Checked { get; }

        /// <summary>A state that is saved at intervals, for a match in which no checksum can be verified.</summary>
        public Slot Timed { get; }

        public static string? ReadTicket(ClientPlatform platform, string folder) => Read(platform, folder, TicketFile) is byte[] json ? Encoding.UTF8.GetString(json) : null;

        /// <summary>Saves the ticket, and returns the newest snapshot of its match. It blocks.</summary>
        public SavedState? Open()
        {
            Write(TicketFile, Encoding.UTF8.GetBytes(ticket.Json));
            return new[] { Checked.Load(), Timed.Load() }.OrderBy(saved => saved?.Tick).Last();
        }

        /// <summary>Removes the ticket, unless another client has put its own there. It blocks.</summary>
        public void ForgetTicket()
        {
            if (ReadTicket(platform, folder) == ticket.Json) Try(() => platform.DeleteFile(Path.Combine(folder, TicketFile)));
        }

        static byte[]? Read(ClientPlatform platform, string folder, string name)
        {
            byte[]? bytes = null;
            Try(() => bytes = platform.ReadFile(Path.Combine(folder, name)));
            return bytes;
        }

        void Write(string name, byte[] bytes) => Try(() => platform.WriteFile(Path.Combine(folder, name), bytes));

        static void Try(Action work)
        {
            try
            {
                work();
            }
            catch (Exception e) when (e is IOException || e is UnauthorizedAccessException || e is InvalidDataException)
            {
                // The client can play without the file.
            }
        }

        /// <summary>One file: its format, the match's instance, epoch, tick, the packed state, and the hash of all those.</summary>
        public sealed class Slot
        {
            readonly Disk disk;
            readonly string name;
            long tick, at;
            bool busy;

            public Slot(Disk disk, string name) => (this.disk, this.name) = (disk, name);

            public bool Due(long now, long newTick, long every) => !busy && newTick > 0 && newTick != tick && (tick == 0 || now - at >= every);

            public void Save(long now, SavedState saved)
            {
                (tick, at, busy) = (saved.Tick, now, true);
                disk.host.Run(() =>
                {
                    var w = new BitWriter();
                    w.Write(Format);
                    w.WriteVarint(disk.ticket.Instance);
                    w.WriteVarint((long)saved.Epoch);
                    w.WriteVarint(saved.Tick);
                    w.WriteBlob(Snapshot.Pack(saved.State));
                    w.WriteBits(XxHash64.Of(w.Span), 64);
                    disk.Write(name, w.Span.ToArray());
                    return () => busy = false;
                });
            }

            public SavedState? Load()
            {
                SavedState? saved = null;
                if (!(Read(disk.platform, disk.folder, name) is byte[] file)) return null;
                Try(() =>
                {
                    BitReader r = new BitReader().Reset(file);
                    BitReader.Require(r.ReadByte() == Format && r.ReadVarint() == disk.ticket.Instance);
                    var (epoch, savedTick, packed) = (r.ReadSerial(), r.ReadTick(), r.ReadBlob(Limits.Packed));
                    BitReader.Require(r.ReadBits(64) == XxHash64.Of(file.AsSpan(0, file.Length - 8)));
                    saved = new SavedState(epoch, savedTick, Snapshot.Unpack(packed));
                });
                return saved;
            }
        }
    }
}
