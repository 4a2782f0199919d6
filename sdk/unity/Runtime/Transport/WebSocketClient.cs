using System;
using System.Net.WebSockets;
using System.Threading;
using System.Threading.Tasks;

namespace Instep
{
    /// <summary>Packets over .NET's WebSocket, for networks that block UDP. It sends and receives on the thread pool.</summary>
    internal sealed class WebSocketClient : IPacketSocket
    {
        const int LingerMilliseconds = 250; // for the last packets to leave

        readonly PacketRing received = new PacketRing(), unsent = new PacketRing();
        readonly SemaphoreSlim wake = new SemaphoreSlim(0);
        readonly CancellationTokenSource life = new CancellationTokenSource();
        volatile SocketState state;
        volatile bool disposed;

        public WebSocketClient(string url) => Task.Run(() => Run(url));

        public SocketState State => disposed ? SocketState.Closed : state;

        public void Send(ArraySegment<byte> packet)
        {
            if (State != SocketState.Open) return;
            packet.AsSpan().CopyTo(unsent.Space);
            unsent.Commit(packet.Count);
            wake.Release();
        }

        public bool TryReceive(out ArraySegment<byte> packet, out TimeSpan waited) => received.TryTake(out packet, out waited);

        public void Dispose()
        {
            disposed = true;
            wake.Release();
            life.CancelAfter(LingerMilliseconds);
        }

        async Task Run(string url)
        {
            using var socket = new ClientWebSocket();
            await Guard(async () =>
            {
                await socket.ConnectAsync(Nat64.System.Reach(new Uri(url)), life.Token);
                state = SocketState.Open;
                await Task.WhenAll(Guard(() => Write(socket)), Guard(() => Read(socket)));
            });
        }

        async Task Write(ClientWebSocket socket)
        {
            for (bool last = false; !last;)
            {
                await wake.WaitAsync(life.Token);
                last = disposed;
                while (unsent.TryTake(out ArraySegment<byte> packet, out _)) await socket.SendAsync(packet, WebSocketMessageType.Binary, true, life.Token);
            }
            await socket.CloseOutputAsync(WebSocketCloseStatus.NormalClosure, "", life.Token);
        }

        async Task Read(ClientWebSocket socket)
        {
            for (int length = 0; length <= Limits.Packet;)
            {
                WebSocketReceiveResult part = await socket.ReceiveAsync(received.Space.Slice(length), life.Token);
                if (part.MessageType == WebSocketMessageType.Close) return;
                length += part.Count;
                if (!part.EndOfMessage) continue;
                received.Commit(length);
                length = 0;
            }
        }

        /// <summary>Whatever ends a part of the work closes the socket. The route then opens another, so the cause does not matter.</summary>
        async Task Guard(Func<Task> work)
        {
            try
            {
                await work();
            }
            catch (Exception)
            {
                life.Cancel();
            }
            state = SocketState.Closed;
        }
    }
}
