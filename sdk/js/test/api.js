// Runs in a browser, from a plain script tag: it uses each part of the package against a server with no secret.

import { InstepError, loadGame } from "./instep/lib/index.js";

const failures = [];
const check = (what, got, want) => JSON.stringify(got) === JSON.stringify(want) || failures.push(`${what}: got ${JSON.stringify(got)}, want ${JSON.stringify(want)}`);
const refusal = (attempt) => Promise.resolve().then(attempt).then(() => "none", (error) => (error instanceof InstepError ? error.code : error.message));

/** Waits, with no call of update: the clients keep themselves alive. */
async function until(what, done) {
  document.body.textContent = `waiting until ${what}`;
  while (!done()) await new Promise((resolve) => setTimeout(resolve, 20));
}

async function main() {
  const server = location.origin;
  check("a missing file", await refusal(() => loadGame("missing.wasm")), "failed");
  const game = await loadGame("client.wasm");
  check("the game", [game.name, game.seats, game.tickRate, game.mode], ["arena", 16, 30, "rollback"]);
  check("a misspelt option", (await refusal(() => game.join(server, { tokn: "" }))).slice(0, 25), 'there is no option "tokn"');
  check("no such match", await refusal(() => game.join(server, { match: "none", spectate: true })), "no_match");
  check("a bad ticket", await refusal(() => game.connect("{}")), "failed");

  const match = crypto.randomUUID();
  const ada = await game.join(server, { match, player: "ada", lean: "quick", mode: "lockstep" });
  let bob = await game.join(server, { match, player: "bob", transport: "websocket", rejoin: false, manualReady: true });
  const watcher = await game.join(server, { match, spectate: true });
  check("a name twice", await refusal(() => game.join(server, { match, player: "bob" })), "seated");
  check("seats", [ada.seat, bob.seat, watcher.seat, bob.status().mode], [0, 1, null, "lockstep"]);
  await until("the match runs", () => watcher.view()?.Ticks > 10 && bob.view());
  check("before ready", watcher.view().Names[1], "");
  bob.ready();
  await until("bob fires", () => bob.update({ Fire: true }) === null && [...watcher.view().Shots.values()].some((shot) => shot.Owner === 1));
  check("transports", [ada.stats().transport, bob.stats().transport], ["webtransport", "websocket"]);
  check("the first event", watcher.events().map((e) => [e.Kind, e.Subject, e.Phase]).slice(0, 2), [[1, 0, "predicted"], [1, 0, "confirmed"]]);
  check("points", ada.points("confirmed")[0].x, ada.confirmed().Ships[0].Pos.X);
  check("an exact view", Number(ada.exactView().Ships[0].Pos.X), ada.view().Ships[0].Pos.X);

  ada.sendTo("for nobody", []);
  ada.send("héllo", 1);
  const heard = [];
  await until("bob hears", () => heard.push(...bob.messages()) > 0);
  check("chat", heard.map((m) => [m.from, m.text, m.data.length]), [[0, "héllo", 6]]);
  check("a spectator's chat", await refusal(() => watcher.send("hi")), "failed");
  ada.setPaused(true);
  await until("it pauses", () => bob.status().pausedBy === 0);
  ada.setPaused(false);

  const { final } = ada.status();
  dispatchEvent(new Event("online"));
  await until("play goes on after a change of network", () => ada.status().final > final + 30);

  await bob.drop();
  check("after drop", bob.update().code, "closed");
  await until("it waits for bob", () => String(ada.status().waitingFor) === "1");
  bob = game.connect(JSON.stringify(bob.ticket));
  await until("bob is back", () => ada.status().waitingFor.length === 0 && bob.status().stage === "playing");

  await fetch(`v1/matches/${match}/abort`, { method: "POST", body: '{"reason": "enough"}' });
  await until("it ends", () => ada.update()?.code === "match_over");
  const { stage, outcome } = ada.status();
  check("the end", [stage, outcome.ending, outcome.reason], ["over", "aborted", "enough"]);
  await Promise.all([ada, bob, watcher].map((client) => client.close()));

  const replay = game.openReplay(await (await fetch(`v1/matches/${match}/replay`)).arrayBuffer());
  replay.verify(60_000);
  replay.seek(outcome.tick - 0.5);
  check("the replay", [replay.status().verified, replay.view().Names[1], replay.seats()[0].player, replay.seats()[0].input.Fire], [true, "bob", "ada", false]);
  check("not a replay", await refusal(() => game.openReplay(new Uint8Array(40))), "failed");
}

main().catch((error) => failures.push(`${error}\n${error.stack}`)).then(() => (globalThis.failures = failures));
