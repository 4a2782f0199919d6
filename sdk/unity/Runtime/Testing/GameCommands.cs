using System;
using System.IO;
using System.Linq;
using System.Threading;

namespace Instep
{
    /// <summary>Makes a .NET program of a game, with the commands <c>check</c>, <c>verify</c>, <c>diff</c>, <c>bot</c> and <c>referee</c>.</summary>
    public static class GameCommands
    {
        const string Usage = @"Commands:
  check            play bots against each other, and look for what is not deterministic
  verify FILE...   play replays again, and compare them with what the server recorded
  diff FILE...     compare the two states in desync bundles, and say which is right
  bot URL [MATCH]  take a seat on a server, and let the game's bot play it to the end
  referee URL      follow a server's matches as their referee

For a server with a secret, bot and referee read their token from INSTEP_TOKEN.";

        /// <summary>Runs the command in a program's arguments.</summary>
        /// <returns>The exit status: 0 if all is well, 1 if something differs or fails, and 2 for wrong arguments.</returns>
        public static int Run<TState, TInput>(string[] args, GameInfo game, Func<TState> create) where TState : class, IGame<TInput> where TInput : struct, IInput
        {
            switch (args.FirstOrDefault())
            {
                case "check" when args.Length == 1:
                    return Report(game.Name, () =>
                    {
                        Determinism.Check<TState, TInput>(game, create);
                        return (true, "ok: every run agrees");
                    });
                case "verify" when args.Length > 1:
                    return args.Skip(1).Max(path => Report(path, () =>
                    {
                        var replay = new Replay<TState, TInput>(game, File.ReadAllBytes(path), create);
                        ReplayVerdict verdict = replay.Verify();
                        return (verdict.Ok, verdict + (replay.IsWhole ? "" : "; the file is cut short, or its match was still running"));
                    }));
                case "diff" when args.Length > 1:
                    return args.Skip(1).Max(path => Report(path, () => (true, new DesyncBundle<TState, TInput>(game, File.ReadAllBytes(path), create).ToString())));
                case "bot" when args.Length is 2 or 3:
                    return ReportOnServer(args[1], "--sub NAME", token =>
                    {
                        Ticket ticket = Ticket.JoinAsync(args[1], game, new JoinRequest { Match = args.ElementAtOrDefault(2), Token = token }).GetAwaiter().GetResult();
                        using var client = new FrameClient<TState, TInput>(game, ticket, create);
                        if (client.Seat < 0) throw new InstepException(Failure.Denied, "The server gave no seat: the token needs the role player.");
                        Console.Error.WriteLine($"The bot has seat {client.Seat}.");
                        Outcome? outcome = BotPlayer.Play(client);
                        return (outcome?.Ending == Ending.Finished, outcome?.ToString() ?? "the match ended, and the server did not say how");
                    });
                case "referee" when args.Length == 2:
                    return ReportOnServer(args[1], "--role referee", token =>
                    {
                        var referee = new Referee<TState, TInput>(game, args[1], token, create) { Log = Console.WriteLine };
                        Console.Error.WriteLine($"Waiting for matches of {game.Name}, version {game.Version}.");
                        referee.RunAsync(CancellationToken.None).GetAwaiter().GetResult();
                        return (true, "stopped");
                    });
                default:
                    Console.Error.WriteLine(Usage);
                    return 2;
            }
        }

        /// <summary>Gives the work the token from the environment. If there is none and the server wants one, it says how to make it.</summary>
        static int ReportOnServer(string url, string tokenFlags, Func<string?, (bool Ok, string Text)> work) => Report(url, () =>
        {
            string token = Environment.GetEnvironmentVariable("INSTEP_TOKEN")?.Trim() ?? "";
            try
            {
                return work(token == "" ? null : token);
            }
            catch (InstepException e) when (e.Failure == Failure.Denied && token == "")
            {
                return (false, $"{e.Message}\nSet INSTEP_TOKEN to what this prints: instep token {tokenFlags}");
            }
        });

        static int Report(string subject, Func<(bool Ok, string Text)> work)
        {
            (bool ok, string text) = (false, "");
            try
            {
                (ok, text) = work();
            }
            catch (Exception e) when (e is InstepException || e is DeterminismException || e is IOException || e is UnauthorizedAccessException)
            {
                text = e is DeterminismException { InnerException: Exception thrown } ? $"{e.Message}\n{thrown.StackTrace}" : e.Message;
            }
            (ok ? Console.Out : Console.Error).WriteLine($"{subject}: {text}");
            return ok ? 0 : 1;
        }
    }
}
