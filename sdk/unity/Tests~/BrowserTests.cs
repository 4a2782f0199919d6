using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Net;
using System.Net.Http;
using System.Net.Sockets;
using System.Net.WebSockets;
using System.Text;
using System.Text.RegularExpressions;
using System.Threading.Tasks;
using System.Xml.Linq;
using CoinsSample;
using static Instep.Tests.Check;

namespace Instep.Tests
{
    /// <summary>BrowserPlatform runs here, and Instep.jslib in Chromium, on a page of another origin than the server's.</summary>
    static class BrowserTests
    {
        const string Plugins = "Unity/WebGL/Plugins/";

        public static IEnumerable<(string, Action)> All(Servers servers)
        {
            yield return ("WebGL: the bridge's two halves have the same functions", Signatures);
            if (Program.Runtime == "dotnet") yield return ("WebGL: a client joins, plays and resumes through the bridge in Chromium", () => Play(servers));
        }

        static void Signatures()
        {
            static string Functions(string file, string pattern) => string.Join("\n", Regex.Matches(File.ReadAllText(file), pattern).Cast<Match>().Select(m => m.Groups[1].Value + m.Groups[2].Value));
            string imports = Functions(Plugins + "Bridge.cs", @"extern (\w+ Instep\w+)(\(.*?\))");
            Equal(Functions("Tests~/engine/Bridge.cs", @"static (\w+ Instep\w+)(\(.*?\))"), imports, "the stand-in's functions");
            Equal(Functions(Plugins + "Instep.jslib", @"(Instep\w+): function (\(.*?\))"), Regex.Replace(imports, @"\b(int|void|string|byte\[\]) ", ""), "the library's functions");
            That(imports.Contains("InstepOpen"), "they were found");
        }

        static void Play(Servers servers)
        {
            using var page = new Page(servers);
            Bridge.Page = page.Evaluate;
            page.Evaluate($"{Bridge.Runtime}\n{File.ReadAllText(Plugins + "Instep.jslib")}\n''");
            var browser = new BrowserPlatform();
            Ticket Join(JoinRequest request, GameInfo game = null)
            {
                (request.Platform, request.SnapshotDir) = (browser, "saves");
                Task<Ticket> join = Ticket.JoinAsync(servers.Direct, game ?? Coins.Info, request);
                Loop.While(() =>
                {
                    browser.Update();
                    return !join.IsCompleted;
                });
                return join.GetAwaiter().GetResult();
            }
            var options = new ClientOptions { SnapshotDir = "saves" };
            JoinRequest first = Bot.Request("webgl", 240);
            first.Player = "玩家 é";
            var web = new Bot(Join(first), options);
            var native = new Bot(Loop.Join(servers.Direct, Coins.Info, Bot.Request("webgl", 240)));
            Fails(Failure.Version, () => Join(Bot.Request("webgl", 240), new GameInfo("coins", "2", 4, 30)), "a refusal through fetch");
            Loop.While(() => Loop.Update(web, native) && web.Tick < 60);
            web.Client.Disconnect();

            web = new Bot(Join(new JoinRequest()), options) { GivesCommands = true };
            web.Update();
            That(web.Client.Session.Follower.Held > 0, "it has a snapshot from localStorage");
            Loop.While(() => Loop.Update(web, native) && web.Client.Session.Audit.Checked == 0);
            Equal((web.Ticket.Player, web.Client.Transport), ("玩家 é", TransportKind.WebSocket), "the seat that it came back to");
            long closedAt = web.Tick;
            page.Evaluate("Object.values(instep.items).forEach(item => item.socket?.close()); ''");
            Loop.While(() => Loop.Update(web, native) && web.Client.Session.Audit.Checked < closedAt + 60);
            Equal((web.Client.Error, web.Client.Stats.Desyncs, native.Client.Stats.Desyncs), (null, 0, 0), "after a closed socket, the server finds its checksums right");
            native.Client.Dispose();
            web.Client.Dispose();
            Equal(page.Evaluate("`${Object.keys(localStorage).filter(key => key.includes('ticket'))}`"), "", "the tickets that are left");

            byte[] large = Enumerable.Range(0, 20_000).Select(i => (byte)i).ToArray();
            browser.WriteFile("large", large);
            Bytes(browser.ReadFile("large"), large, "a file of every byte");
            using IPacketSocket bad = browser.Open(TransportKind.WebSocket, "ftp://127.0.0.1/", 0);
            Equal(bad.State, SocketState.Closed, "a socket that the browser refuses");
        }

        /// <summary>An empty page in a headless Chromium, driven over the DevTools protocol.</summary>
        sealed class Page : IDisposable
        {
            readonly TcpListener site = new TcpListener(IPAddress.Loopback, 0);
            readonly ClientWebSocket tools = new ClientWebSocket();
            readonly byte[] reply = new byte[1 << 20];
            readonly Process chromium;

            public Page(Servers servers)
            {
                site.Start();
                Task.Run(Serve);
                string folder = Servers.NewFolder(), portFile = Path.Combine(folder, "DevToolsActivePort"), origin = $"http://{site.LocalEndpoint}", url = "";
                chromium = servers.Start("/usr/bin/env", $"{Environment.GetEnvironmentVariable("INSTEP_CHROMIUM") ?? "chromium"} --headless --no-sandbox --disable-gpu --disable-background-networking --disable-component-update --no-proxy-server " +
                    $"--log-level=3 \"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1\" --remote-debugging-port=0 --user-data-dir={folder} {origin}", quiet: true);
                Loop.While(() => chromium.HasExited ? throw new Exception("Chromium did not start: install it") : !File.Exists(portFile) || File.ReadAllLines(portFile).Length < 2);
                using var http = new HttpClient();
                string list = $"http://127.0.0.1:{File.ReadAllLines(portFile)[0]}/json";
                Loop.While(() => (url = Json.Parse(http.GetStringAsync(list).Result).Elements().FirstOrDefault(tab => tab.Text("url").StartsWith(origin))?.Text("webSocketDebuggerUrl")) == null);
                tools.ConnectAsync(new Uri(url), default).Wait();
                Loop.While(() => Send("document.title").Elements("result").Elements("result").FirstOrDefault()?.Text("value") != "game");
            }

            public string Evaluate(string script)
            {
                XElement answer = Send(script), result = answer.Element("result");
                return result != null && result.Element("exceptionDetails") == null ? result.Element("result").Text("value") : throw new Exception($"the page threw: {answer.Value}");
            }

            public void Dispose()
            {
                tools.SendAsync(new ArraySegment<byte>(Encoding.UTF8.GetBytes("{\"id\":2,\"method\":\"Browser.close\"}")), WebSocketMessageType.Text, true, default).Wait();
                chromium.WaitForExit(20_000);
                site.Stop();
            }

            XElement Send(string script)
            {
                byte[] call = Encoding.UTF8.GetBytes($"{{\"id\":1,\"method\":\"Runtime.evaluate\",\"params\":{Json.Write(("expression", script))}}}");
                tools.SendAsync(new ArraySegment<byte>(call), WebSocketMessageType.Text, true, default).Wait();
                for (int length = 0; ;)
                {
                    WebSocketReceiveResult part = tools.ReceiveAsync(new ArraySegment<byte>(reply, length, reply.Length - length), default).Result;
                    length += part.Count;
                    if (part.EndOfMessage) return Json.Parse(Encoding.UTF8.GetString(reply, 0, length));
                }
            }

            async Task Serve()
            {
                for (byte[] html = Encoding.ASCII.GetBytes("HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: 19\r\n\r\n<title>game</title>"); ;)
                {
                    NetworkStream visitor = (await site.AcceptTcpClientAsync()).GetStream();
                    _ = visitor.ReadAsync(new byte[4096], 0, 4096).ContinueWith(request => visitor.Write(html, 0, html.Length));
                }
            }
        }
    }
}
