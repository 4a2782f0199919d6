// The panel's switches, and the status line.

import { all, byId, write } from "../page/dom.js";

/** @typedef {import("./main.js").Report} Report */

/** @type {Record<string, string>} */
const modes = {
  rollback: "Your input shows at once. The others' are guessed, and a wrong guess is rewound and played again.",
  lockstep: "Each tick waits for every player's input. Nothing is guessed, so the slowest link sets the pace.",
  framesync: "The server's clock closes each tick. Nothing is guessed or waited for: you see inputs a round trip late.",
  statesync: "The server sends states, and can keep secrets. Your own pieces are predicted, and the rest interpolated.",
};

/** @type {Record<string, string>} */
const transports = { webtransport: "WebTransport", websocket: "WebSocket" };

/** Listens to the buttons that have a data attribute. @param {string} name @param {(value: string) => void} chosen */
export function onChoice(name, chosen) {
  for (const button of all(`button[data-${name}]`)) button.addEventListener("click", () => chosen(button.dataset[name] ?? ""));
}

/** @param {string} name @param {string} value */
function select(name, value) {
  for (const button of all(`button[data-${name}]`)) button.ariaPressed = String(button.dataset[name] === value);
}

/** Returns the mode of a name in any letter case, if there is one. @param {string} name */
export const modeNamed = (name) => /** @type {import("../lib/types").Mode | undefined} */ (Object.keys(modes).find((mode) => mode === name.toLowerCase()));

/** @param {string} mode @param {string} role */
export function showChoices(mode, role) {
  select("mode", mode);
  select("role", role);
  write(byId("mode-words"), modes[mode]);
  document.body.dataset.as = role;
}

/** @param {Report} report @param {boolean} full whether this tab spectates because it found no seat */
export function showReport({ seat, player, match, stage, transport, outcome }, full) {
  const who = seat === 255 ? "spectating" : `${player}, seat ${seat}`;
  showStatus(stage === "playing", [who, full ? `${match} is full` : match, outcome?.hash ? `state hash ${outcome.hash}` : transports[transport]]);
}

/** @param {boolean} good @param {(string | undefined)[]} parts */
export function showStatus(good, parts) {
  byId("status").classList.toggle("good", good);
  write(byId("status"), parts.filter(Boolean).join(" · "));
}
