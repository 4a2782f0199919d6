using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Net;
using System.Net.Http;
using System.Net.Http.Headers;
using System.Net.Sockets;
using System.Security.Authentication;
using System.Text;
using System.Threading;
using System.Threading.Tasks;
using System.Xml.Linq;

namespace Instep
{
    /// <summary>Where a match is, and which servers can say so when it has moved.</summary>
    internal sealed class Addresses
    {
        public readonly string Udp;
        public readonly string[] Urls;

        public Addresses(XElement json, string[] fallback)
        {
            Udp = json.Text("udp");
            Urls = json.Elements("urls").Elements().Select(url => url.Value).ToArray();
            if (Urls.Length == 0) Urls = fallback;
        }
    }

    /// <summary>The two HTTP routes that a client uses.</summary>
    internal static class Http
    {
        static readonly HttpClient Client = new HttpClient { MaxResponseContentBufferSize = 1 << 20, DefaultRequestHeaders = { ExpectContinue = false } };

        /// <exception cref="InstepException">The server refused, or did not answer in time.</exception>
        public static async Task<string> Post(string server, string route, string? token, string json, TimeSpan limit, CancellationToken cancel)
        {
            if (!Uri.TryCreate(server.TrimEnd('/') + route, UriKind.Absolute, out Uri? url) || (url.Scheme != "http" && url.Scheme != "https"))
            {
                throw new InstepException(Failure.Unreachable, $"The server's URL is \"{server}\": it must look like http://127.0.0.1:7420.");
            }
            using var timeout = CancellationTokenSource.CreateLinkedTokenSource(cancel);
            timeout.CancelAfter(limit);
            using var request = new HttpRequestMessage(HttpMethod.Post, url) { Content = new StringContent(json, Encoding.UTF8, "application/json") };
            if (!string.IsNullOrWhiteSpace(token)) request.Headers.Authorization = new AuthenticationHeaderValue("Bearer", token!.Trim());
            try
            {
                using HttpResponseMessage response = await Client.SendAsync(request, timeout.Token).ConfigureAwait(false);
                string body = await response.Content.ReadAsStringAsync().ConfigureAwait(false);
                return response.StatusCode == HttpStatusCode.OK ? body : throw Problem((int)response.StatusCode, body);
            }
            catch (Exception e) when (e is HttpRequestException || e is IOException || e is WebException || e is OperationCanceledException)
            {
                cancel.ThrowIfCancellationRequested();
                throw new InstepException(Failure.Unreachable, $"No server answers at {server}: start one, or check the URL.", e) { Transient = !Permanent(e) };
            }
        }

        /// <summary>Asks all the servers at once where a match is, so that a dead one costs no time.</summary>
        public static async Task<Addresses> Locate(string[] servers, Ticket ticket, CancellationToken cancel)
        {
            string question = Json.Write(("sealed", ticket.Sealed));
            List<Task<string>> asked = servers.Select(server => Post(server, "/v1/locate", null, question, TimeSpan.FromSeconds(5), cancel)).ToList();
            var problem = new InstepException(Failure.Unreachable, "None of the match's servers answers.");
            while (asked.Count > 0 && problem.Failure != Failure.Busy) // a match that is moving is worth asking after again soon
            {
                Task<string> reply = await Task.WhenAny(asked).ConfigureAwait(false);
                asked.Remove(reply);
                try
                {
                    return new Addresses(Json.Parse(await reply.ConfigureAwait(false)), servers);
                }
                catch (InstepException e)
                {
                    if (e.Failure != Failure.Unreachable) problem = e;
                }
            }
            throw problem;
        }

        /// <summary>Asks how a match ended, and again while a server is still closing it. Null if none says so within 3 s.</summary>
        public static async Task<Outcome?> Outcome(string[] servers, Ticket ticket, CancellationToken cancel)
        {
            using var timeout = CancellationTokenSource.CreateLinkedTokenSource(cancel);
            timeout.CancelAfter(TimeSpan.FromSeconds(3));
            try
            {
                while (true)
                {
                    try
                    {
                        await Locate(servers, ticket, timeout.Token).ConfigureAwait(false);
                    }
                    catch (InstepException e)
                    {
                        if (e.Failure != Failure.Busy) return e.Outcome;
                    }
                    await Task.Delay(Durations.ToTimeSpan(Route.BackOff(0)), timeout.Token).ConfigureAwait(false);
                }
            }
            catch (OperationCanceledException)
            {
                return null;
            }
        }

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
