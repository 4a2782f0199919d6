using System;
using System.Collections.Generic;
using System.Linq;
using System.Net;
using System.Net.Sockets;
using System.Threading;

namespace Instep
{
    /// <summary>
    /// UDP. It sends to all the addresses of a name until one answers, since nothing else tells a dead address from a live one.
    /// Its own thread looks them up and notes when each packet arrives, because a time read once a frame would add the frame
    /// to every round trip. Without threads, the caller's does both.
    /// </summary>
    internal sealed class UdpSocket : IPacketSocket
    {
        const int PollMicroseconds = 200_000, RacePollMicroseconds = 1000;
        const int MaxRaced = 4; // addresses of one family

        readonly PacketRing received = new PacketRing();
        readonly bool threaded;
        volatile Socket[] sockets = Array.Empty<Socket>(); // only one, once that has been answered
        volatile bool closed;

        public UdpSocket(string address, bool threaded) : this(() => Resolve(address), threaded) { }

        public UdpSocket(Func<IEnumerable<IPEndPoint>> resolve, bool threaded)
        {
            this.threaded = threaded;
            if (threaded) new Thread(() => Listen(resolve)) { IsBackground = true, Name = "instep" }.Start();
            else Connect(resolve);
        }

        public SocketState State => closed ? SocketState.Closed : sockets.Length == 0 ? SocketState.Opening : SocketState.Open;

        public void Send(ArraySegment<byte> packet)
        {
            foreach (Socket udp in sockets)
            {
                try
                {
                    if (!closed) udp.Send(packet.Array!, packet.Offset, packet.Count, SocketFlags.None, out _); // an error is a lost packet
                }
                catch (ObjectDisposedException)
                {
                    // It has just failed, or lost the race.
                }
            }
        }

        public bool TryReceive(out ArraySegment<byte> packet, out TimeSpan waited)
        {
            if (!threaded && !closed) Receive(0);
            return received.TryTake(out packet, out waited);
        }

        public void Dispose()
        {
            closed = true;
            if (!threaded) KeepOnly(_ => false);
        }

        static IEnumerable<IPEndPoint> Resolve(string address)
        {
            var url = new Uri("udp://" + address);
            IPAddress[] found = IPAddress.TryParse(url.DnsSafeHost, out IPAddress? literal) ? new[] { Nat64.System.Reach(literal) } : Dns.GetHostAddresses(url.DnsSafeHost);
            return found.GroupBy(ip => ip.AddressFamily).SelectMany(family => family.Take(MaxRaced)).Select(ip => new IPEndPoint(ip, url.Port));
        }

        /// <summary>Null if there is no way there, as for a family that the network lacks.</summary>
        static Socket? Open(IPEndPoint server)
        {
            Socket? udp = null;
            try
            {
                udp = new Socket(server.AddressFamily, SocketType.Dgram, ProtocolType.Udp);
                udp.Connect(server);
                udp.Blocking = false;
                return udp;
            }
            catch (SocketException)
            {
                udp?.Dispose();
                return null;
            }
        }

        void Listen(Func<IEnumerable<IPEndPoint>> resolve)
        {
            Connect(resolve);
            while (!closed) Receive(sockets.Length > 1 ? RacePollMicroseconds : PollMicroseconds);
            KeepOnly(_ => false);
        }

        void Connect(Func<IEnumerable<IPEndPoint>> resolve)
        {
            try
            {
                sockets = resolve().Select(Open).OfType<Socket>().ToArray();
            }
            catch (Exception e) when (e is SocketException || e is FormatException || e is ArgumentException)
            {
                // The name has no address.
            }
            if (sockets.Length == 0) closed = true;
        }

        /// <summary>Takes one packet, if it comes in time.</summary>
        void Receive(int microseconds)
        {
            foreach (Socket udp in sockets)
            {
                SocketError error = ReceiveFrom(udp, microseconds);
                if (error is SocketError.WouldBlock or SocketError.MessageSize or SocketError.ConnectionRefused or SocketError.ConnectionReset) continue;
                if (error != SocketError.Success || sockets.Length > 1) EndRaceFor(udp, won: error == SocketError.Success);
                return;
            }
        }

        /// <summary>A socket may fail for good, as while a phone's app is suspended.</summary>
        SocketError ReceiveFrom(Socket udp, int microseconds)
        {
            try
            {
                if (!udp.Poll(microseconds, SelectMode.SelectRead) && !udp.Poll(0, SelectMode.SelectError)) return SocketError.WouldBlock;
                ArraySegment<byte> space = received.Space;
                int length = udp.Receive(space.Array!, space.Offset, space.Count, SocketFlags.None, out SocketError error);
                if (error == SocketError.Success) received.Commit(length);
                return error;
            }
            catch (Exception e) when (e is SocketException || e is ObjectDisposedException)
            {
                return SocketError.SocketError;
            }
        }

        void EndRaceFor(Socket udp, bool won) => KeepOnly(other => (other == udp) == won);

        void KeepOnly(Func<Socket, bool> kept)
        {
            Socket[] all = sockets, left = all.Where(kept).ToArray();
            if (left.Length == 0) closed = true;
            sockets = left;
            foreach (Socket udp in all.Except(left)) udp.Dispose();
        }
    }
}
