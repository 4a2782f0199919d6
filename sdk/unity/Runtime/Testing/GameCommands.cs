using System;
using System.IO;
using System.Linq;
using System.Threading;

namespace Instep
{
    /// <summary>Makes a .NET program of a game, with the commands <c>check</c>, <c>verify</c>, <c>diff</c> and <c>referee</c>.</summary>
    public static class GameCommands
    {
        const string Usage = @"Commands:
  check            play bots against each other, and look for what is not deterministic
  verify FILE...   play replays again, and compare them with what the server recorded
  diff FILE...     compare the two states in desync bundles, and say which is right
  referee URL      follow a server's matches as their referee; the token is in INSTEP_TOKEN";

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
                case "referee" when args.Length == 2:
                    return Report(args[1], () =>
                    {
                        var referee = new Referee<TState, TInput>(game, args[1], Environment.GetEnvironmentVariable("INSTEP_TOKEN"), create) { Log = Console.WriteLine };
                        referee.RunAsync(CancellationToken.None).GetAwaiter().GetResult();
                        return (true, "stopped");
                    });
                default:
                    Console.Error.WriteLine(Usage);
                    return 2;
            }
        }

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
