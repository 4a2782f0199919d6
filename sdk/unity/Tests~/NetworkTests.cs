using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Net;
using System.Net.Sockets;
using CoinsSample;
using static Instep.Tests.Check;

namespace Instep.Tests
{
    static class NetworkTests
    {
        public static IEnumerable<(string, Action)> All(Servers servers)
        {
            yield return ("network: the address that answers wins the race", Race);
            yield return ("network: a change needs only a new socket", () => Change(servers.Direct));
        }

        static void Race()
        {
            foreach (bool threaded in new[] { true, false })
            {
                using UdpClient silent = new UdpClient(new IPEndPoint(IPAddress.Loopback, 0)), live = new UdpClient(new IPEndPoint(IPAddress.Loopback, 0));
                silent.Client.ReceiveTimeout = live.Client.ReceiveTimeout = 60_000;
                using var socket = new UdpSocket(() => new[] { silent, live }.Select(server => (IPEndPoint)server.Client.LocalEndPoint), threaded);
                Loop.While(() => socket.State == SocketState.Opening);
                socket.Send(new ArraySegment<byte>(new byte[] { 1 }));
                IPEndPoint client = null;
                Bytes(silent.Receive(ref client), new byte[] { 1 }, "at the first address");
                Bytes(live.Receive(ref client), new byte[] { 1 }, "at the second");
                for (int i = 0; i < 2; i++) // by the second answer the race is over
                {
                    live.Send(new byte[] { 2 }, 1, client);
                    Loop.While(() => !socket.TryReceive(out _, out _));
                }
                socket.Send(new ArraySegment<byte>(new byte[] { 3 }));
                Bytes(live.Receive(ref client), new byte[] { 3 }, "after the answer");
                Equal(silent.Available, 0, "bytes at the address that lost");
            }
        }

        static void Change(string server)
        {
            var phone = new Phone();
            Ticket ticket = Loop.Join(server, Coins.Info, new JoinRequest { Match = "roaming" });
            using var client = new FrameClient<Coins, Controls>(Coins.Info, ticket, () => new Coins(), new ClientOptions { Platform = phone, Transport = TransportKind.Udp });
            void PlayOn(int sockets)
            {
                var (clock, from) = (Stopwatch.StartNew(), client.ConfirmedTick);
                Loop.While(() => client.Update(default) && (phone.Opened <= sockets || client.ConfirmedTick <= from + 3 || client.Status.Stage != Stage.Playing));
                Equal(client.Status.Stage, Stage.Playing, "the stage");
                if (sockets > 0) Console.WriteLine($"      back in play after {clock.ElapsedMilliseconds} ms");
            }
            PlayOn(0);
            PlayOn(phone.Dead = phone.Opened);
            int opened = phone.Opened; // the old socket still works, so only the call can move the client
            client.NetworkChanged();
            PlayOn(opened);
        }

        /// <summary>Its first sockets can be made to fall silent.</summary>
        sealed class Phone : ClientPlatform
        {
            public int Opened, Dead;

            public override IPacketSocket Open(TransportKind transport, string address, int attempt) => new Mortal(this, ++Opened, base.Open(transport, address, attempt));

            sealed class Mortal : IPacketSocket
            {
                readonly Phone phone;
                readonly int number;
                readonly IPacketSocket inner;

                public Mortal(Phone phone, int number, IPacketSocket inner) => (this.phone, this.number, this.inner) = (phone, number, inner);

                public SocketState State => inner.State;

                public void Send(ArraySegment<byte> packet)
                {
                    if (number > phone.Dead) inner.Send(packet);
                }

                public bool TryReceive(out ArraySegment<byte> packet, out TimeSpan waited) => inner.TryReceive(out packet, out waited) && number > phone.Dead;

                public void Dispose() => inner.Dispose();
            }
        }
    }
}
