#if UNITY_WEBGL
using System;
using System.Collections.Generic;
using System.IO;
using System.Text;
using System.Threading;
using System.Threading.Tasks;
using UnityEngine;

[assembly: UnityEngine.Scripting.AlwaysLinkAssembly]

namespace Instep
{
    /// <summary>The browser's WebSocket, fetch and localStorage, with no threads. A WebGL player uses it by itself.</summary>
    public class BrowserPlatform : ClientPlatform
    {
        static readonly TransportKind[] OnlyWebSocket = { TransportKind.WebSocket };

        /// <summary>It works only in a WebGL player.</summary>
        public BrowserPlatform() : base(threads: false) { }

        /// <inheritdoc/>
        public override IReadOnlyList<TransportKind> Transports => OnlyWebSocket;

        /// <inheritdoc/>
        public override IPacketSocket Open(TransportKind transport, string address, int attempt) => new BrowserSocket(address);

        /// <inheritdoc/>
        public override async Task<HttpAnswer> Post(string url, string? token, string json, CancellationToken cancel)
        {
            int call = Bridge.InstepPost(url, token ?? "", json), status;
            try
            {
                while ((status = Bridge.InstepStatus(call)) < 0)
                {
                    cancel.ThrowIfCancellationRequested();
                    await Task.Yield();
                }
                string body = Encoding.UTF8.GetString(BytesOf(call));
                return status > 0 ? new HttpAnswer(status, body) : throw new IOException($"{body}. The server may be down, or this page's origin may not be among its --origins.");
            }
            finally
            {
                Bridge.InstepClose(call);
            }
        }

        /// <inheritdoc/>
        public override byte[]? ReadFile(string path)
        {
            int file = Bridge.InstepRead(KeyOf(path));
            if (file == 0) return null;
            byte[] bytes = BytesOf(file);
            Bridge.InstepClose(file);
            return bytes;
        }

        /// <inheritdoc/>
        public override void WriteFile(string path, byte[] bytes)
        {
            if (Bridge.InstepWrite(KeyOf(path), bytes, bytes.Length) == 0) throw new IOException("The browser's storage is full or turned off.");
        }

        /// <inheritdoc/>
        public override void DeleteFile(string path) => Bridge.InstepDelete(KeyOf(path));

        [RuntimeInitializeOnLoadMethod(RuntimeInitializeLoadType.SubsystemRegistration)]
        static void Install()
        {
            if (Application.platform == RuntimePlatform.WebGLPlayer) Default = new BrowserPlatform();
        }

        static string KeyOf(string path) => "instep:" + path;

        static byte[] BytesOf(int handle)
        {
            var bytes = new byte[Bridge.InstepLength(handle)];
            Bridge.InstepCopy(handle, bytes);
            return bytes;
        }

        sealed class BrowserSocket : IPacketSocket
        {
            readonly byte[] received = new byte[1201]; // one more than a packet, so that an oversized one is seen as such
            readonly int handle;

            public BrowserSocket(string url) => handle = Bridge.InstepOpen(url);

            public SocketState State => (SocketState)Bridge.InstepState(handle);

            public void Send(ArraySegment<byte> packet) => Bridge.InstepSend(handle, packet.Array!, packet.Offset, packet.Count);

            public bool TryReceive(out ArraySegment<byte> packet, out TimeSpan waited)
            {
                int micros = Bridge.InstepWaited(handle);
                packet = micros < 0 ? default : new ArraySegment<byte>(received, 0, Bridge.InstepReceive(handle, received, received.Length));
                waited = new TimeSpan(10L * Math.Max(micros, 0));
                return micros >= 0;
            }

            public void Dispose() => Bridge.InstepClose(handle);
        }
    }
}
#endif
