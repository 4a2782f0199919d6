// The page that `build web` writes: the game, and nothing else.

import { getToken, server } from "../config.js";
import { byId } from "./dom.js";
import { showError, showStatus } from "./notice.js";
import { loadScreen, runFrames } from "./screen.js";

const query = new URLSearchParams(location.search);

async function main() {
  byId("again").addEventListener("click", () => location.reload());
  const { game, screen } = await loadScreen();
  document.title = game.name;

  const client = await game.join(server || location.origin, {
    token: await getToken(query),
    match: query.get("match") ?? "",
    player: query.get("name") ?? "",
    spectate: query.has("spectate"),
  });
  document.body.dataset.as = client.seat === null ? "spectate" : "play";
  Object.assign(globalThis, { page: { client, screen } }); // for the console

  runFrames((dt, visible) => {
    const status = screen.play(client, dt, visible);
    showStatus(status, screen);
  });
}

main().catch(showError);
