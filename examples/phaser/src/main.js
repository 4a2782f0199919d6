// Loads the rules, gets a token from the backend, joins, and starts Phaser.

import { InstepError, loadGame } from "instep";
import Phaser from "phaser";
import { ArenaScene, size } from "./scene.js";

/** @import { Input, State } from "./arena" */

/** @param {string} text */
const say = (text) => (/** @type {HTMLElement} */ (document.getElementById("status")).textContent = text);

/** The tab keeps its token, so that a reload is the same player in the same match. @returns {Promise<{server: string, token: string}>} */
async function getPass() {
  if (!sessionStorage.pass) {
    const response = await fetch("play", { method: "POST" });
    if (!response.ok) throw new Error(await response.text());
    sessionStorage.pass = await response.text();
  }
  return JSON.parse(sessionStorage.pass);
}

async function main() {
  /** @type {import("instep").Game<State, Input>} */
  const game = await loadGame("client.wasm");
  const { server, token } = await getPass();
  const client = await game.join(server, { token });
  Object.assign(globalThis, { client }); // for the console

  const scene = new ArenaScene(client, ({ stage, error, player }) => {
    if (error) delete sessionStorage.pass;
    if (error) say(`${error.message}. Reload to play again.`);
    else say(stage === "playing" ? `You are ${player}. Arrows: fly · Space: fire · Shift: dash` : `${stage}…`);
  });
  new Phaser.Game({ ...size, scene, backgroundColor: "#0b1024", audio: { noAudio: true }, scale: { mode: Phaser.Scale.FIT, autoCenter: Phaser.Scale.CENTER_BOTH } });
}

main().catch((error) => {
  if (error instanceof InstepError) delete sessionStorage.pass; // its match may be over
  say(`${error.message}. Reload to try again.`);
});
