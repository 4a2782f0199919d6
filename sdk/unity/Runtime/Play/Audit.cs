using System;
using static Instep.Durations;

namespace Instep
{
    /// <summary>What a client does to show that its state is right: checksums, and reports of a desync.</summary>
    internal sealed class Audit
    {
        /// <summary>How long final states are kept, for a peer or to explain a desync.</summary>
        public const long History = 5 * Second;
        const long SumsEvery = 300 * Ms;
        const int MaxSums = 512; // in one batch

        readonly Session session;
        readonly Slice<(long Tick, ushort Sum)> sums = new Slice<(long, ushort)>(MaxSums);
        long sentAt;

        public Audit(Session session) => this.session = session;

        /// <summary>The last tick that the server found right.</summary>
        public long Checked { get; set; }

        public void Restart()
        {
            sums.Resize(0);
            Checked = 0;
        }

        public void Add(long tick, ulong hash)
        {
            if (session.Witnesses) sums.Add((tick, (ushort)hash));
            if (sums.Count == MaxSums) Send();
        }

        public void SendIfDue()
        {
            if (session.Now - sentAt >= SumsEvery) Send();
        }

        /// <summary>Queues the waiting checksums, a message for each run of ticks.</summary>
        public void Send()
        {
            for (int i = 0, end = 0; session.Started && i < sums.Count;)
            {
                while (end < sums.Count && sums[end].Tick == sums[i].Tick + end - i) end++;
                BitWriter w = session.Channel.Begin(Kind.Sums);
                w.WriteVarint(sums[i].Tick);
                w.WriteVarint(2 * (end - i));
                for (; i < end; i++) w.WriteBits(sums[i].Sum, 16);
                session.Channel.Tell();
            }
            sums.Resize(0);
            sentAt = session.Now;
        }

        /// <summary>Answers a repair with the client's saved state, if it still has that, and where it first differs from the right one.</summary>
        public void Report(in Repair repair, byte[]? wrong, FieldDifference? first)
        {
            BitWriter w = session.Channel.Begin(Kind.Report);
            Write(w, first);
            w.WriteBlob(wrong == null ? null : Snapshot.Pack(wrong));
            session.Channel.Tell();
            sums.Resize(0);
            session.Stats.Desyncs++;
            session.Stats.LastDesync = first switch
            {
                null => $"tick {repair.Bad}",
                FieldDifference at when at.Field.StartsWith("byte ", StringComparison.Ordinal) => $"tick {repair.Bad}: at {at.Field} the saved state has {at.Got}, want {at.Want}",
                _ => $"tick {repair.Bad}: {first}",
            };
        }

        /// <summary>Answers Compare with where the client's state differs from that of the other side of a dispute.</summary>
        public void Answer(long tick, FieldDifference? first)
        {
            Write(session.Channel.Begin(Kind.Difference), first);
            session.Channel.Tell();
            if (first != null) session.Stats.LastDesync = $"tick {tick}: {first}; disputed";
        }

        static void Write(BitWriter w, FieldDifference? first)
        {
            w.WriteString(first?.Field ?? "");
            w.WriteString(first?.Got ?? "");
            w.WriteString(first?.Want ?? "");
        }
    }
}
