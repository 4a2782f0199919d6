using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using System.Xml.Linq;

namespace Instep
{
    /// <summary>
    /// Runs a game's relayed matches on a machine that you trust. Its checksums, states and results outrank the players' vote,
    /// so no player can forge a result. It needs .NET's threads and HTTP.
    /// </summary>
    public sealed class Referee<TState, TInput> where TState : class, IGame<TInput> where TInput : struct, IInput
    {
        static readonly TimeSpan UpdateEvery = TimeSpan.FromMilliseconds(15), ListEvery = TimeSpan.FromMilliseconds(500), RetryAfter = TimeSpan.FromSeconds(5);

        readonly GameInfo game;
        readonly string server;
        readonly string? token;
        readonly Func<TState> create;

        /// <summary>The token has the role <c>referee</c>. A server with no secret needs none from its own machine.</summary>
        /// <exception cref="InstepException">The server's URL is not one.</exception>
        public Referee(GameInfo game, string server, string? token, Func<TState> create) =>
            (this.game, this.server, this.token, this.create) = (game, Http.UrlOf(server, "").TrimEnd('/'), string.IsNullOrWhiteSpace(token) ? null : token!.Trim(), create);

        /// <summary>Gets a line for each match that begins, ends or fails. It is called from several threads.</summary>
        public Action<string> Log { get; set; } = _ => { };

        /// <summary>Follows one match to its end, as when your backend has just made it.</summary>
        /// <returns>The outcome that the server announced, or null if it could not be reached at the end.</returns>
        /// <exception cref="InstepException">The server refused, or the game threw.</exception>
        public Task<Outcome?> FollowAsync(string match, CancellationToken cancel = default) => Task.Run(async () =>
        {
            Ticket ticket = await Ticket.JoinAsync(server, game, new JoinRequest { Match = match, Token = token, Referee = true }, cancel);
            if (!ticket.IsReferee) throw new InstepException(Failure.Denied, "The server gave no referee's ticket: the token needs the role referee.");
            using var client = new FrameClient<TState, TInput>(game, ticket, create, new ClientOptions { CatchUpBudget = 4 * UpdateEvery });
            while (client.Update(default)) await Task.Delay(client.Status.Stage == Stage.CatchingUp ? TimeSpan.FromMilliseconds(1) : UpdateEvery, cancel);
            return client.Status.Outcome ?? (client.Error == null ? null : throw client.Error);
        }, cancel);

        /// <summary>Follows every relayed match of this game and version, on the server or its cluster, until it is cancelled. It outlasts a server that is down.</summary>
        /// <exception cref="InstepException">The server refused the token.</exception>
        public async Task RunAsync(CancellationToken cancel = default)
        {
            var followed = new Dictionary<string, Task>();
            try
            {
                while (true)
                {
                    foreach (string done in followed.Where(match => match.Value.IsCompleted).Select(match => match.Key).ToArray()) followed.Remove(done);
                    foreach (string match in await Running(cancel).ConfigureAwait(false))
                    {
                        if (!followed.ContainsKey(match)) followed[match] = FollowAndLog(match, cancel);
                    }
                    await Task.Delay(ListEvery, cancel).ConfigureAwait(false);
                }
            }
            catch (OperationCanceledException) when (cancel.IsCancellationRequested)
            {
                await Task.WhenAll(followed.Values.Select(match => match.ContinueWith(_ => { }, TaskScheduler.Default))).ConfigureAwait(false);
            }
        }

        /// <summary>It ends a little after the match does, so that one which is still listed is not joined again at once.</summary>
        async Task FollowAndLog(string match, CancellationToken cancel)
        {
            Log($"{match}: following");
            try
            {
                Outcome? outcome = await FollowAsync(match, cancel).ConfigureAwait(false);
                Log(outcome == null ? $"{match}: ended, and the server did not say how" : $"{match}: {outcome}");
            }
            catch (InstepException e)
            {
                Log($"{match}: {e.Message}");
            }
            await Task.Delay(RetryAfter, cancel).ConfigureAwait(false);
        }

        async Task<List<string>> Running(CancellationToken cancel)
        {
            var matches = new List<string>();
            try
            {
                for (string after = ""; ;)
                {
                    using var timeout = CancellationTokenSource.CreateLinkedTokenSource(cancel);
                    timeout.CancelAfter(RetryAfter);
                    string url = $"{server}/v1/matches?state=running&after={Uri.EscapeDataString(after)}";
                    XElement page = Json.Parse(Http.BodyOf(await SystemHttp.Send(url, token, null, timeout.Token).ConfigureAwait(false)));
                    matches.AddRange(page.Elements("matches").Elements().Where(IsOurs).Select(match => match.Text("id")));
                    after = page.Text("next");
                    if (after == "") return matches;
                }
            }
            catch (Exception e) when (!cancel.IsCancellationRequested && !(e is InstepException { Failure: Failure.Denied }))
            {
                Log($"The matches of {server} cannot be listed: {e.Message}");
                await Task.Delay(RetryAfter - ListEvery, cancel).ConfigureAwait(false);
                return matches;
            }
        }

        bool IsOurs(XElement match) => match.Text("game") == game.Name && match.Text("version") == game.Version && match.Text("simulate") == "off";
    }
}
