using System;
using System.Collections.Generic;
using System.IO;
using static Instep.Tests.Check;

namespace Instep.Tests
{
    static class StarterTests
    {
        public static IEnumerable<(string, Action)> All()
        {
            if (Program.Runtime == "dotnet") yield return ("starter: instep new --csharp writes a game whose tests pass", Passes);
        }

        static void Passes()
        {
            string folder = Servers.NewFolder();
            Equal(Servers.Run(Path.Combine(Program.Folder, "instep"), $"new --csharp {folder}").Status, 0, "the status of new");
            (int status, string output) = Servers.Run("dotnet", $"test {folder} --disable-build-servers --tl:off -v n -warnaserror");
            That(status == 0 && output.Contains("ok    TheRulesAreDeterministic") && output.Contains("ok    BotsFinishAMatch"), $"its tests pass:\n{output}");
        }
    }
}
