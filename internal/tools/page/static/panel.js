// The panel's sliders and switches, and the words about the match.

import { all, byId, inputById, write } from "./dom.js";
import { fill } from "./viewer.js";

/** @typedef {import("./engine.js").Report} Report */

/** @type {Record<string, string>} */
const modes = {
  rollback: "Your input shows at once. The others' are guessed, and a wrong guess is rewound and played again.",
  lockstep: "Each tick waits for every player's input. Nothing is guessed, so the slowest link sets the pace.",
  framesync: "The server's clock closes each tick. Nothing is guessed or waited for: you see inputs a round trip late.",
  statesync: "The server sends states, and can keep secrets. Your own pieces are predicted, and the rest interpolated.",
};

/** @type {Record<string, string>} */
const transports = { webtransport: "WebTransport", websocket: "WebSocket" };

const sliders = /** @type {const} */ (["rtt", "jitter", "loss"]);

/** What the sliders add to the link. */
export function impairment() {
  const [rtt, jitter, loss] = sliders.map((id) => inputById(id).valueAsNumber);
  return { rtt, jitter, loss };
}

/** @param {() => void} changed is called whenever a slider moves */
export function watchSliders(changed) {
  const update = () => {
    for (const id of sliders) {
      write(byId(`${id}-value`), inputById(id).value);
      fill(inputById(id));
    }
    select("preset", Object.values(impairment()).join(" "));
    changed();
  };
  for (const id of sliders) inputById(id).addEventListener("input", update);
  onChoice("preset", (preset) => {
    preset.split(" ").forEach((value, i) => (inputById(sliders[i]).value = value));
    update();
  });
  update();
}

/** Listens to the buttons that have a data attribute. @param {string} name @param {(value: string) => void} chosen */
export function onChoice(name, chosen) {
  for (const button of all(`button[data-${name}]`)) button.addEventListener("click", () => chosen(button.dataset[name] ?? ""));
}

/** @param {string} name @param {string} value */
function select(name, value) {
  for (const button of all(`button[data-${name}]`)) button.ariaPressed = String(button.dataset[name] === value);
}

/** @param {string} mode */
export const isMode = (mode) => Object.hasOwn(modes, mode);

/** @param {string} mode @param {string} role */
export function showChoices(mode, role) {
  select("mode", mode);
  select("role", role);
  write(byId("mode-words"), modes[mode]);
  document.body.dataset.as = role;
}

/** Says something over the canvas; "" says nothing. @param {string} text @param {string} [action] a button's label */
export function notice(text, action = "") {
  byId("notice").hidden = text === "";
  write(byId("notice-text"), text);
  byId("again").hidden = action === "";
  write(byId("again"), action);
}

/** @param {Report} report @param {string} player @param {string} match */
export function showReport(report, player, match) {
  const who = report.seat === 255 ? "spectating" : `${player}, seat ${report.seat}`;
  showStatus(report.stage === "playing" && !report.error, [who, match, transports[report.transport]]);

  const { outcome } = report;
  if (outcome) {
    const hash = outcome.hash && `State hash ${outcome.hash}.`;
    const verdict = outcome.ending === "finished" ? `${hash}\n${outcome.result && `Result: ${outcome.result}`}` : `It was ${outcome.ending}.\n${outcome.reason}`;
    notice(`The match ended at tick ${outcome.tick}.\n${verdict}`.trim(), "Play again");
  } else if (report.error) notice(report.error, "Join again");
  else if (report.stage === "catching up") notice(`Catching up: ${report.behind} ticks to go`);
  else if (report.stage === "waiting") notice("Waiting for the other players");
  else if (report.stage !== "playing") notice(`${report.stage[0].toUpperCase()}${report.stage.slice(1)}…`);
  else notice(report.paused ? "Paused" : "");
}

/** @param {boolean} good @param {(string | undefined)[]} parts */
export function showStatus(good, parts) {
  byId("status").classList.toggle("good", good);
  write(byId("status"), parts.filter(Boolean).join(" · "));
}
