using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using static Instep.Tests.Check;

namespace Instep.Tests
{
    static class WireTests
    {
        public static readonly (string, Action)[] All =
        {
            ("vectors: hashes and snapshots", Hashes), ("vectors: GCM", Ciphers), ("vectors: handshake and packets", Packets),
            ("vectors: input stream", Records), ("vectors: fragments", Fragments), ("vectors: waiting", WaitingSeats), ("vectors: log", Logs),
        };

        /// <summary>Gives a reader damaged copies of some bytes. It may refuse them, and in no other way fail.</summary>
        public static void Damage(byte[] bytes, int times, Action<byte[]> read)
        {
            var dice = new Rand((ulong)bytes.Length);
            for (int i = 0; i < times && bytes.Length > 0; i++)
            {
                byte[] damaged = bytes.Take(bytes.Length - (i % 4 == 3 ? 1 + (int)dice.Below((uint)bytes.Length) : 0)).ToArray();
                if (i % 4 != 3) damaged[dice.Below((uint)bytes.Length)] ^= (byte)(1 + dice.Below(255));
                try
                {
                    read(damaged);
                }
                catch (InvalidDataException)
                {
                }
            }
        }

        static void Hashes()
        {
            foreach (Vector v in Vector.Read("hashes"))
            {
                Equal((long)XxHash64.Of(v.Bytes(0)), v.Long(1), v.Place);
                Bytes(Snapshot.Unpack(v.Bytes(2)), v.Bytes(0), v.Place);
                Bytes(Snapshot.Unpack(Snapshot.Pack(v.Bytes(0))), v.Bytes(0), v.Place);
                Damage(v.Bytes(2), 4, packed => Snapshot.Unpack(packed));
            }
        }

        static void Ciphers()
        {
            foreach (Vector v in Vector.Read("ciphers"))
            {
                foreach (Cipher cipher in new[] { Cipher.Create(v.Bytes(0)), new PortableCipher(v.Bytes(0)) })
                {
                    ulong number = (ulong)v.Long(1);
                    byte[] packet = v.Bytes(2).Concat(new byte[Cipher.TagSize]).ToArray();
                    cipher.Seal(number, packet);
                    Bytes(packet, v.Bytes(3), v.Place);
                    That(!cipher.Open(number + 1, v.Bytes(3)), "another number does not open it");
                    That(cipher.Open(number, packet), "it opens");
                    Bytes(packet.AsSpan(0, packet.Length - Cipher.TagSize), v.Bytes(2), v.Place);
                }
            }
        }

        static void Packets()
        {
            Vector[] all = Vector.Read("connection");
            Vector ticket = all[0], accept = all[1], first = all[2];
            var dialer = new Dialer(0, ticket.Bytes(0), ticket.Bytes(1), ticket.Bytes(2));
            Bytes(dialer.Hello(), ticket.Bytes(3), "the first hello");
            Equal(dialer.Receive(0, ticket.Bytes(4)), Dialer.Answer.Retry, "retry");
            Equal(dialer.Receive(0, ticket.Bytes(4)), Dialer.Answer.Ignored, "retry again");
            Bytes(dialer.Hello(), accept.Bytes(0), "the second hello");
            Equal((dialer.Receive(0, accept.Bytes(1)), dialer.Refusal), (Dialer.Answer.Refused, Refusal.Kicked), "refuse");
            Damage(accept.Bytes(2), 50, packet => Equal(dialer.Receive(0, packet), Dialer.Answer.Ignored, "a damaged accept"));
            Equal(dialer.Receive(0, accept.Bytes(2)), Dialer.Answer.Accepted, "accept");

            Connection connection = dialer.Connection;
            var sent = new List<byte>();
            connection.LiveOut.Write(first.Bytes(0));
            connection.ControlOut.WriteMessage(first.Bytes(0));
            connection.Flush(0, packet => sent.AddRange(packet));
            Bytes(sent.ToArray(), first.Bytes(1), "the first sealed packet");
            foreach (Vector v in all.Where(v => v.Name == "packet"))
            {
                Damage(v.Bytes(0), 8, packet => That(!connection.Open(0, packet), "a damaged packet is dropped"));
                That(connection.Open(0, v.Bytes(0)), $"{v.Place} opens");
                That(!connection.Open(0, v.Bytes(0)), "a replayed packet is dropped");
            }
            Equal(connection.ControlOut.Acked, connection.ControlOut.End, "bytes acknowledged");
            foreach (Vector v in all.Where(v => v.Name == "message"))
            {
                That(connection.ControlIn.TryRead(out ArraySegment<byte> message), $"{v.Place} came");
                Bytes(message, v.Bytes(0), v.Place);
            }
        }

        static void Records()
        {
            var stream = new InputStream();
            foreach (Vector v in Vector.Read("records")) Bytes(stream.Encode(v.Long(0), v.Bytes(1), v.Long(2) < 0 ? (long?)null : v.Long(2)), v.Bytes(3), v.Place);
        }

        static void WaitingSeats()
        {
            foreach (Vector v in Vector.Read("waiting"))
            {
                Equal((Kind)v.Bytes(1)[0], Kind.Waiting, v.Place);
                int[] seats = new BitReader().Reset(v.Bytes(1).Skip(1).ToArray()).ReadSeats() ?? new int[0];
                Bytes(seats.Select(seat => (byte)seat).ToArray(), v.Bytes(0), v.Place);
            }
        }

        static void Fragments()
        {
            var joiner = new Joiner();
            var awaited = new Queue<byte[]>();
            static BitReader Body(byte[] message) => new BitReader().Reset(message.Skip(1).ToArray());
            foreach (Vector v in Vector.Read("fragments"))
            {
                if (v.Name == "delta") awaited.Enqueue(v.Bytes(0));
                else if (joiner.Add(Body(v.Bytes(0)), out Update update)) Bytes(update.Delta, awaited.Dequeue(), v.Place);
                Damage(v.Bytes(0).Take(10).ToArray(), 4, head => new Joiner().Add(Body(head.Concat(new byte[1080]).ToArray()), out _));
            }
            Equal(awaited.Count, 0, "deltas that never came whole");
        }

        static void Logs()
        {
            Log log = null;
            Vector key = null;
            foreach (Vector v in Vector.Read("log"))
            {
                switch (v.Name)
                {
                    case "key":
                        (key, log) = (v, new Log(v.Int(0), v.Bytes(1)));
                        Damage(v.Bytes(1), 20, bytes => new Log(v.Int(0), bytes).Forget(long.MaxValue));
                        break;
                    case "blocks":
                        ArraySegment<byte> block = new BitReader().Reset(v.Bytes(0)).ReadBlob(Limits.Block);
                        log.Read(block);
                        Damage(block.ToArray(), 2, bytes => new Log(key.Int(0), key.Bytes(1)).Read(bytes));
                        break;
                    case "final":
                        Equal(log.Final, v.Long(0), v.Place);
                        log.Forget(log.Final);
                        break;
                    default:
                        Entry entry = log.At(v.Long(0), v.Int(1));
                        Equal(((int)entry.Presence, entry.Age, entry.Player.Id), (v.Int(2), v.Int(3), new Text(v.Bytes(5))), v.Place);
                        Bytes(entry.Input, v.Bytes(4), v.Place);
                        Bytes(entry.Player.Data.Span, v.Bytes(6), v.Place);
                        break;
                }
            }
        }
    }
}
