using System;
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Text;
using System.Xml.Linq;
using static System.Buffers.Binary.BinaryPrimitives;

namespace Instep
{
    /// <summary>A replay, journal or desync bundle, up to its last whole record. docs/guides/replays.md specifies the format.</summary>
    internal sealed class RecordFile
    {
        const int Format = 1, HeadSize = 6, CrcSize = 4, MaxBody = 32 << 20, MaxLog = 1 << 30;

        static readonly byte[] Magic = Encoding.ASCII.GetBytes("INSTEP\n");
        static readonly uint[] Castagnoli = Enumerable.Range(0, 256)
            .Select(n => Enumerable.Range(0, 8).Aggregate((uint)n, (crc, _) => (crc >> 1) ^ ((crc & 1) * 0x82f63b78))).ToArray();

        public readonly List<SeekPoint> SeekPoints = new List<SeekPoint>();
        public readonly List<(long Tick, ushort Sum)> Checksums = new List<(long, ushort)>();

        readonly MemoryStream log = new MemoryStream();
        XElement? spec;
        bool sealedOff, endedAfterLog;

        /// <exception cref="InstepException">The file is damaged, or of another game.</exception>
        public RecordFile(GameInfo game, byte[] file)
        {
            if (!Magic.AsSpan().StartsWith(file.AsSpan(0, Math.Min(file.Length, Magic.Length)))) throw Unreadable("This is not an instep replay or bundle.");
            if (file.Length > Magic.Length && file[Magic.Length] != Format)
            {
                throw new InstepException(Failure.Version, $"The file has format {file[Magic.Length]}, and this SDK reads format {Format}: use a newer SDK.");
            }
            for (int at = Magic.Length + 1, size = 1; at < file.Length && size > 0; at += size)
            {
                try
                {
                    size = ReadRecord(new ArraySegment<byte>(file, at, file.Length - at));
                }
                catch (Exception e) when (e is InvalidDataException || e is FormatException || e is OverflowException || e is InstepException)
                {
                    throw Unreadable($"The record at byte {at} is damaged: copy the file again.", e);
                }
            }
            if (spec == null) throw Unreadable("The file ends before its header does, so it holds nothing to play.");
            CheckGame(game, spec);
        }

        enum Kind : byte { Header = 1, Log, PackedLog, Snapshot, Checksums, Holder, Fork, Ending, Last, Desync, Theirs, Ours }

        public string Match => spec!.Text("id");

        public Setup Setup { get; private set; }

        /// <summary>The last tick that the match was given; 0 if that was left to the game.</summary>
        public long Length { get; private set; }

        /// <summary>The last final tick of a log that starts at tick 0.</summary>
        public long Final { get; private set; }

        public Outcome? Outcome { get; private set; }

        /// <summary>Whether nothing has been cut off its end.</summary>
        public bool Complete => sealedOff || endedAfterLog;

        public ArraySegment<byte> Log => new ArraySegment<byte>(log.GetBuffer(), 0, (int)log.Length);

        /// <summary>Of a bundle: what it says of the desync.</summary>
        public XElement? Desync { get; private set; }

        /// <summary>Of a bundle: the two packed states. Either may be empty.</summary>
        public ArraySegment<byte> Theirs { get; private set; }

        public ArraySegment<byte> Ours { get; private set; }

        public static InstepException Unreadable(string message, Exception? cause = null) => new InstepException(Failure.Unreadable, message, cause);

        public static ulong Number(XElement json, string key) => ulong.Parse(json.Element(key)?.Value ?? "0", CultureInfo.InvariantCulture);

        static void CheckGame(GameInfo game, XElement spec)
        {
            if (spec.Text("game") != game.Name || spec.Text("version") != game.Version)
            {
                throw new InstepException(Failure.Version,
                    $"The file is from {spec.Text("game")} version {spec.Text("version")}, and this is {game.Name} version {game.Version}: use a build of that version.");
            }
            ulong layout = Number(spec, "layout");
            if (layout != 0 && game.Layout != 0 && layout != game.Layout)
            {
                throw new InstepException(Failure.Version, $"The file is from a build of {game.Name} with other fields: use that build, and change the version with the fields.");
            }
        }

        static uint Crc(ReadOnlySpan<byte> bytes)
        {
            uint crc = uint.MaxValue;
            foreach (byte b in bytes) crc = Castagnoli[(byte)(crc ^ b)] ^ (crc >> 8);
            return ~crc;
        }

        static XElement ParseJson(ArraySegment<byte> body) => Json.Parse(Encoding.UTF8.GetString(body));

        /// <summary>Returns the record's size, or 0 if the file ends inside it.</summary>
        int ReadRecord(ArraySegment<byte> rest)
        {
            BitReader.Require(!sealedOff);
            if (rest.Count < HeadSize) return 0;
            uint length = ReadUInt32LittleEndian(rest.Slice(1));
            BitReader.Require((rest[0] ^ rest[1] ^ rest[2] ^ rest[3] ^ rest[4] ^ rest[5]) == byte.MaxValue && length <= MaxBody);
            int end = HeadSize + (int)length;
            if (rest.Count < end + CrcSize) return 0;
            BitReader.Require(Crc(rest.Slice(0, end)) == ReadUInt32LittleEndian(rest.Slice(end)));
            Decode((Kind)rest[0], rest.Slice(HeadSize, (int)length));
            return end + CrcSize;
        }

        void Decode(Kind kind, ArraySegment<byte> body)
        {
            BitReader.Require((spec == null) == (kind == Kind.Header) && kind >= Kind.Header && kind <= Kind.Ours);
            BitReader r = new BitReader().Reset(body);
            switch (kind)
            {
                case Kind.Header:
                    ReadHeader(ParseJson(body).Element("spec") ?? throw new FormatException("The header has no spec."));
                    break;
                case Kind.Log or Kind.PackedLog:
                    ReadLog(kind == Kind.Log ? body : new ArraySegment<byte>(Snapshot.Unpack(body)));
                    break;
                case Kind.Snapshot:
                    long tick = r.ReadLong();
                    r.ReadAligned(3 * 8); // its place in the log, which the key has too
                    SeekPoints.Add(new SeekPoint(tick, key: r.ReadAligned(r.ReadLength(1)), packed: r.ReadAligned(r.BitsLeft / 8)));
                    break;
                case Kind.Checksums:
                    while (r.BitsLeft > 0)
                    {
                        var sum = (ushort)r.ReadBits(16);
                        Checksums.Add(((long)r.ReadBits(48), sum));
                    }
                    break;
                case Kind.Ending when Outcome == null:
                    (Outcome, endedAfterLog) = (new Outcome(ParseJson(body).Element("outcome") ?? throw new FormatException("The ending has no outcome.")), log.Length > 0);
                    break;
                case Kind.Last:
                    sealedOff = true;
                    break;
                case Kind.Desync:
                    Desync = ParseJson(body);
                    break;
                case Kind.Theirs:
                    Theirs = body;
                    break;
                case Kind.Ours:
                    Ours = body;
                    break;
            }
        }

        void ReadHeader(XElement header)
        {
            (ulong seats, ulong tickRate) = (Number(header, "seats"), Number(header, "tick_rate"));
            BitReader.Require(seats >= 1 && seats <= Limits.Seats && tickRate >= 1 && tickRate <= Limits.TickRate);
            Setup = new Setup(Number(header, "seed"), (int)seats, (int)tickRate, Convert.FromBase64String(header.Text("options")));
            (spec, Length) = (header, (long)Number(header, "length"));
        }

        void ReadLog(ArraySegment<byte> blocks)
        {
            BitReader.Require(log.Length + blocks.Count <= MaxLog);
            var block = new BitReader();
            for (BitReader r = new BitReader().Reset(blocks); r.BitsLeft > 0;) Final += block.Reset(r.ReadBlob(Limits.Block)).ReadCount(Instep.Log.MaxReach);
            log.Write(blocks);
        }
    }

    /// <summary>A packed state of a final tick, and the key from which a bundle's log goes on.</summary>
    internal readonly struct SeekPoint
    {
        public readonly long Tick;
        public readonly ArraySegment<byte> Key, Packed;

        public SeekPoint(long tick, ArraySegment<byte> key, ArraySegment<byte> packed) => (Tick, Key, Packed) = (tick, key, packed);
    }
}
