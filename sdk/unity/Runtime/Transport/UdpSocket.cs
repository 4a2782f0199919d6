using System;
using System.Linq;
using System.Net;
using System.Net.Sockets;
using System.Threading;

namespace Instep
{
    /// <summary>
    /// UDP. Its own thread looks up the address and notes when each packet arrives, because a time read once a frame would add
    /// the frame to every round trip. Without threads, the caller's does both.
    /// </summary>
    internal sealed class UdpSocket : IPacketSocket
    {
        const int PollMicroseconds = 200_000;

        readonly PacketRing received = new PacketRing();
        readonly bool threaded;
        volatile Socket? socket;
        volatile bool closed;

        public UdpSocket(string address, int attempt, bool threaded)
        {
            this.threaded = threaded;
            if (threaded) new Thread(() => Listen(address, attempt)) { IsBackground = true, Name = "instep" }.Start();
            else Connect(address, attempt);
        }

        public SocketState State => closed ? SocketState.Closed : socket == null ? SocketState.Opening : SocketState.Open;

        public void Send(ArraySegment<byte> packet)
        {
            try
            {
                if (!closed) socket?.Send(packet.Array!, packet.Offset, packet.Count, SocketFlags.None, out _); // an error is a lost packet
            }
            catch (ObjectDisposedException)
            {
                // It has just failed.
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
            if (!threaded) socket?.Dispose();
        }

        void Listen(string address, int attempt)
        {
            Connect(address, attempt);
            while (!closed) Receive(PollMicroseconds);
            socket?.Dispose();
        }

        void Connect(string address, int attempt)
        {
            Socket? udp = null;
            try
            {
                var url = new Uri("udp://" + address);
                IPAddress[] found = IPAddress.TryParse(url.DnsSafeHost, out IPAddress? literal)
                    ? new[] { Nat64.System.Reach(literal) }
                    : Dns.GetHostAddresses(url.DnsSafeHost).OrderBy(ip => ip.AddressFamily).ToArray();
                IPAddress server = found.Length > 0 ? found[attempt % found.Length] : throw new SocketException((int)SocketError.HostNotFound);
                udp = new Socket(server.AddressFamily, SocketType.Dgram, ProtocolType.Udp);
                udp.Connect(server, url.Port);
                udp.Blocking = false;
                socket = udp;
            }
            catch (Exception e) when (e is SocketException || e is FormatException || e is ArgumentException)
            {
                udp?.Dispose();
                closed = true;
            }
        }

        /// <summary>Takes one packet, if it comes in time. A socket may fail for good, as while a phone's app is suspended.</summary>
        void Receive(int microseconds)
        {
            try
            {
                Socket udp = socket!;
                if (!udp.Poll(microseconds, SelectMode.SelectRead) && !udp.Poll(0, SelectMode.SelectError)) return;
                ArraySegment<byte> space = received.Space;
                int length = udp.Receive(space.Array!, space.Offset, space.Count, SocketFlags.None, out SocketError error);
                if (error == SocketError.Success) received.Commit(length);
                else if (!(error is SocketError.WouldBlock or SocketError.MessageSize or SocketError.ConnectionRefused or SocketError.ConnectionReset)) closed = true;
            }
            catch (Exception e) when (e is SocketException || e is ObjectDisposedException)
            {
                closed = true;
            }
        }
    }
}
