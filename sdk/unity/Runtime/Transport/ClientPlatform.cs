using System;
using System.Collections.Generic;
using System.IO;
using System.Threading;
using System.Threading.Tasks;

namespace Instep
{
    /// <summary>A way to carry packets.</summary>
    public enum TransportKind
    {
        /// <summary>One datagram a packet. Its address is host:port.</summary>
        Udp,
        /// <summary>One binary message a packet. Its address is a URL.</summary>
        WebSocket,
    }

    /// <summary>Where a socket is in its life.</summary>
    public enum SocketState
    {
        /// <summary>It cannot send yet.</summary>
        Opening,
        /// <summary>It carries packets.</summary>
        Open,
        /// <summary>It has failed for good, and the client opens another.</summary>
        Closed,
    }

    /// <summary>Carries packets of at most 1,200 bytes to a server. Packets may be lost. No call may block or throw.</summary>
    public interface IPacketSocket : IDisposable
    {
        /// <summary>Where it is in its life.</summary>
        SocketState State { get; }

        /// <summary>Sends a packet, or drops it. The bytes are good only during the call.</summary>
        void Send(ArraySegment<byte> packet);

        /// <summary>Takes the oldest packet that has come. Its bytes must stay good until the next call.</summary>
        /// <param name="packet">The packet.</param>
        /// <param name="waited">How long ago it came. Zero will do, but then the wait for a frame counts as part of the round trip.</param>
        bool TryReceive(out ArraySegment<byte> packet, out TimeSpan waited);
    }

    /// <summary>What a server answered over HTTP.</summary>
    public readonly struct HttpAnswer
    {
        /// <summary>An answer of any status.</summary>
        public HttpAnswer(int status, string body) => (Status, Body) = (status, body);

        /// <summary>Such as 200.</summary>
        public int Status { get; }
        /// <summary>As text.</summary>
        public string Body { get; }
    }

    /// <summary>
    /// All that a client needs of its machine: sockets, HTTP, storage and threads. This class has those of .NET.
    /// For a platform that lacks some, such as a browser or a mini-game host, override them.
    /// </summary>
    public class ClientPlatform
    {
        static readonly TransportKind[] Both = { TransportKind.Udp, TransportKind.WebSocket };

        /// <summary>
        /// With threads, HTTP and storage are called on other threads than the game's. Without, the SDK starts no thread, timer or
        /// pooled task, and calls everything from <see cref="Update"/>. Only .NET's own HTTP and WebSocket then still use the pool.
        /// </summary>
        public ClientPlatform(bool threads = true) => Tasks = new Scheduler(threads);

        /// <summary>The platform of a join or a client that names none. In Unity's WebGL player it is the browser's.</summary>
        public static ClientPlatform Default { get; set; } = new ClientPlatform();

        /// <summary>The transports that it has, best first.</summary>
        public virtual IReadOnlyList<TransportKind> Transports => Both;

        internal Scheduler Tasks { get; }

        /// <summary>Starts to open a socket, without blocking. Attempts are counted from 0, so that each can try another address of a name.</summary>
        public virtual IPacketSocket Open(TransportKind transport, string address, int attempt) =>
            transport == TransportKind.Udp ? new UdpSocket(address, Tasks.Threads) : new WebSocketClient(address);

        /// <summary>Posts JSON, with a bearer token unless that is null. The task fails if there is no answer at all.</summary>
        public virtual Task<HttpAnswer> Post(string url, string? token, string json, CancellationToken cancel) => SystemHttp.Send(url, token, json, cancel);

        /// <summary>Reads a file, or returns null if there is none. An <see cref="IOException"/> from storage is ignored.</summary>
        public virtual byte[]? ReadFile(string path) => File.Exists(path) && new FileInfo(path).Length <= Limits.Message ? File.ReadAllBytes(path) : null;

        /// <summary>Replaces a file in one step, so that a crash leaves the old one.</summary>
        public virtual void WriteFile(string path, byte[] bytes)
        {
            string draft = path + ".new";
            Directory.CreateDirectory(Path.GetDirectoryName(Path.GetFullPath(path))!);
            File.WriteAllBytes(draft, bytes);
            if (File.Exists(path)) File.Replace(draft, path, null);
            else File.Move(draft, path);
        }

        /// <summary>Removes a file, if there is one.</summary>
        public virtual void DeleteFile(string path) => File.Delete(path);

        /// <summary>
        /// Without threads, moves joins and other background work on. A client's Update calls it, and so does a join that was started
        /// under a SynchronizationContext such as Unity's. Elsewhere, call it every frame while you wait for a join.
        /// </summary>
        public void Update() => Tasks.RunQueued();
    }
}
