using System;
using System.Collections.Generic;
using System.Linq;
using System.Net;
using System.Net.Sockets;
using System.Security.Authentication;
using System.Threading;
using System.Threading.Tasks;
using System.Xml.Linq;
using static Instep.Durations;

namespace Instep
{
    /// <summary>Where a match is, and which servers can say so when it has moved.</summary>
    internal sealed class Addresses
    {
        public readonly string Udp, WebSocket;
        public readonly string[] Urls;

        public Addresses(XElement json, string[] fallback)
        {
            (Udp, WebSocket) = (json.Text("udp"), json.Text("websocket"));
            Urls = json.Elements("urls").Elements().Select(url => url.Value).ToArray();
            if (Urls.Length == 0) Urls = fallback;
        }

        /// <summary>Empty if the server does not offer the transport.</summary>
        public string Of(TransportKind transport) => transport == TransportKind.Udp ? Udp : WebSocket;
    }

    /// <summary>A client's calls to the HTTP routes of servers. Start them through the platform's <see cref="Scheduler"/>.</summary>
    internal sealed class Http
    {
        const long LocateLimit = 5 * Second, OutcomeLimit = 3 * Second;

        readonly ClientPlatform platform;
        readonly CancellationToken cancel;

        public Http(ClientPlatform platform, CancellationToken cancel) => (this.platform, this.cancel) = (platform, cancel);

        /// <exception cref="InstepException">The server refused, or did not answer in time.</exception>
        public async Task<string> Post(string server, string route, string? token, string json, long limit)
        {
            using var abort = new CancellationTokenSource();
            Task<HttpAnswer> call = platform.Post(UrlOf(server, route), string.IsNullOrWhiteSpace(token) ? null : token!.Trim(), json, abort.Token);
            try
            {
                await platform.Tasks.Until(() => call.IsCompleted, Scheduler.Now + limit, cancel);
            }
            finally
            {
                if (!call.IsCompleted) abort.Cancel();
            }
            if (call.Status == TaskStatus.RanToCompletion) return BodyOf(call.Result);
            Exception cause = call.Exception?.InnerException ?? new OperationCanceledException("The request timed out.");
            throw new InstepException(Failure.Unreachable, $"No server answers at {server}: start one, or check the URL.", cause) { Transient = !Permanent(cause) };
        }

        /// <summary>Asks all the servers at once where a match is, so that a dead one costs no time.</summary>
        public async Task<Addresses> Locate(string[] servers, Ticket ticket, long limit = LocateLimit)
        {
            string question = Json.Write(("sealed", ticket.Sealed));
            List<Task<string>> asked = servers.Select(server => Post(server, "/v1/locate", null, question, limit)).ToList();
            var problem = new InstepException(Failure.Unreachable, "None of the match's servers answers.");
            while (asked.Count > 0 && problem.Failure != Failure.Busy) // Busy means that the match is moving, so ask again soon
            {
                await platform.Tasks.Until(() => asked.Exists(call => call.IsCompleted), long.MaxValue, cancel);
                Task<string> reply = asked.Find(call => call.IsCompleted)!;
                asked.Remove(reply);
                try
                {
                    return new Addresses(Json.Parse(await reply), servers);
                }
                catch (InstepException e)
                {
                    if (e.Failure != Failure.Unreachable) problem = e;
                }
            }
            throw problem;
        }

        /// <summary>Asks how a match ended, and again while a server is still closing it. Null if none says so within 3 s.</summary>
        public async Task<Outcome?> Outcome(string[] servers, Ticket ticket)
        {
            for (long deadline = Scheduler.Now + OutcomeLimit; Scheduler.Now < deadline;)
            {
                try
                {
                    await Locate(servers, ticket, deadline - Scheduler.Now);
                }
                catch (InstepException e)
                {
                    if (e.Failure != Failure.Busy) return e.Outcome;
                }
                await platform.Tasks.Sleep(Route.BackOff(0), cancel);
            }
            return null;
        }

        public static string UrlOf(string server, string route) =>
            Uri.TryCreate(server.TrimEnd('/') + route, UriKind.Absolute, out Uri? url) && url.Scheme is "http" or "https"
                ? url.AbsoluteUri
                : throw new InstepException(Failure.Unreachable, $"The server's URL is \"{server}\": it must look like http://127.0.0.1:7420.");

        /// <exception cref="InstepException">The answer is a refusal.</exception>
        public static string BodyOf(HttpAnswer answer) => answer.Status == 200 ? answer.Body : throw Problem(answer.Status, answer.Body ?? "");

        /// <summary>Whether a request would only fail again: it timed out, the name does not exist, or TLS cannot be agreed on.</summary>
        static bool Permanent(Exception? e) => e != null &&
            (e is OperationCanceledException or AuthenticationException or SocketException { SocketErrorCode: SocketError.HostNotFound }
                or WebException { Status: WebExceptionStatus.NameResolutionFailure } || Permanent(e.InnerException));

        static InstepException Problem(int status, string body)
        {
            XElement? problem = body.StartsWith("{", StringComparison.Ordinal) ? Json.Parse(body) : null;
            if (status == 502 || status == 504 || (status == 503 && problem?.Text("code") is not ("busy" or "draining")))
            {
                return new InstepException(status == 503 ? Failure.Busy : Failure.Unreachable, $"A proxy answers HTTP {status}: the server behind it is down or restarting.") { Transient = true };
            }
            Failure failure = problem?.Text("code") switch
            {
                _ when status == 429 || status == 503 => Failure.Busy,
                null or "" => Failure.Unreachable,
                "version" => Failure.Version,
                "full" => Failure.Full,
                "seated" => Failure.Seated,
                "unauthorized" or "forbidden" or "not_invited" => Failure.Denied,
                "not_found" => Failure.NoMatch,
                "kicked" => Failure.Kicked,
                "over" => Failure.MatchOver,
                _ => Failure.Refused,
            };
            return new InstepException(failure, problem?.Element("error")?.Value ?? $"The answer (HTTP {status}) is not an instep server's: check the URL.")
            {
                Outcome = problem?.Element("outcome") is XElement outcome ? new Outcome(outcome) : null,
            };
        }
    }
}
