// A referee for the sample Coins, which also verifies its replays and compares its bundles:
//
//   INSTEP_TOKEN=$(instep token --role referee) dotnet run -- referee http://127.0.0.1:7420
//
// For your own game, point Referee.csproj at your rules, and change the types here.
using CoinsSample;
using Instep;

return GameCommands.Run<Coins, Controls>(args, Coins.Info, () => new Coins());
