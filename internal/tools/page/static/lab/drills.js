// The three buttons that break something, and the log of what instep did about it.

import { all, byId, make, write } from "../page/dom.js";

/** @typedef {import("./main.js").Report} Report */

/**
 * A drill yields what to say, and gets the next frame's report. It returns its closing message.
 * @typedef {Generator<string, string, Report>} Drill
 */

/**
 * @typedef {object} Actions
 * @property {(cut: boolean) => void} cut
 * @property {() => void} newDevice
 * @property {() => string} corrupt returns the field
 */

const cutFor = 4000; // ms
const timeout = 15_000; // ms

/** @type {Record<string, string>} */
const sources = {
  log: "the log of inputs",
  disk: "a snapshot on its disk",
  server: "the server's snapshot",
  peer: "another player's snapshot",
};

/** @param {Actions} actions @param {Report} before @returns {Drill} */
function* cut(actions, before) {
  actions.cut(true);
  let now = before;
  try {
    for (const end = performance.now() + cutFor; performance.now() < end; ) {
      const ahead = Math.floor(now.tick - now.final);
      const doing = ahead > 0 ? `The picture is ${ahead} ticks past the last final one.` : "The picture waits.";
      now = yield `No packets for ${Math.ceil((end - performance.now()) / 1000)} s more. ${doing}`;
    }
  } finally {
    actions.cut(false);
  }
  const lost = now.final;
  const [after, ms] = yield* recover(lost);
  const how = before.mode === "statesync" ? "a fresh state" : (sources[after.recoveredFrom] ?? sources.log);
  return `Playing again ${ms} ms after the link came back. It caught up ${after.final - lost} ticks from ${how}.`;
}

/** @param {Actions} actions @param {Report} before @returns {Drill} */
function* newDevice(actions, before) {
  actions.newDevice();
  const [after, ms] = yield* recover(before.final);
  const how = sources[after.recoveredFrom] ?? "a fresh state";
  return `Kept only the ticket. Back in seat ${after.seat} after ${ms} ms, at tick ${after.final}, from ${how}.`;
}

/** Waits for play to pass a tick. @param {number} tick @returns {Generator<string, [Report, number], Report>} */
function* recover(tick) {
  const start = performance.now();
  let now = yield "Connecting…";
  while (now.stage !== "playing" || now.final <= tick) now = yield now.stage === "catching up" ? `Catching up: ${now.behind} ticks to go…` : "Connecting…";
  return [now, Math.round(performance.now() - start)];
}

/** @param {Actions} actions @param {Report} before @returns {Drill} */
function* corrupt(actions, before) {
  const start = performance.now();
  const added = `Added one to ${actions.corrupt()}`;
  let now = before;
  if (before.mode === "statesync") {
    while (now.final <= before.final + 1) now = yield `${added}…`;
    return `${added}. The server's next state replaced it: in state sync, only the server's state counts.`;
  }
  while (now.desyncs === before.desyncs) now = yield `${added}. Waiting for a checksum to differ…`;
  const { tick, field, got, want } = /** @type {NonNullable<Report["lastDesync"]>} */ (now.lastDesync);
  const found = field ? `Desync at tick ${tick}: ${field} was ${got}, not ${want}.` : `Desync at tick ${tick}.`;
  while (!now.lastDesync?.repaired) now = yield `${found} Repairing…`;
  return `${found} Found and repaired in ${Math.round(performance.now() - start)} ms.`;
}

/** @type {Record<string, (actions: Actions, before: Report) => Drill>} */
const drills = { cut, newDevice, corrupt };

export class Drills {
  /** @type {{drill: Drill, entry: HTMLElement, text: HTMLElement, until: number} | null} */ #running = null;
  /** @type {Report | null} */ #report = null;
  #buttons = all("[data-drill]");

  /** @param {Actions} actions */
  constructor(actions) {
    for (const button of this.#buttons) {
      button.addEventListener("click", () => {
        if (!this.#report || this.#running) return;
        const [entry, text] = [make("li", "running"), make("span")];
        entry.append(make("b", "", button.textContent ?? ""), text);
        byId("account").prepend(entry);
        byId("account").children[3]?.remove();
        const drill = drills[button.dataset.drill ?? ""](actions, this.#report);
        this.#running = { drill, entry, text, until: performance.now() + timeout };
      });
    }
  }

  /** @param {Report | null} report null when no match is being played */
  update(report) {
    this.#report = report;
    const playing = report !== null && report.stage !== "over" && !report.error;
    if (playing) this.#advance(report);
    else this.#end("failed", "Stopped: this tab is no longer playing.");
    const idle = playing && report.stage === "playing" && report.seat !== 255 && !this.#running;
    for (const button of this.#buttons) button.toggleAttribute("disabled", !idle);
  }

  /** @param {Report} report */
  #advance(report) {
    if (!this.#running) return;
    if (performance.now() > this.#running.until) return this.#end("failed", `It had no result in ${timeout / 1000} s.`);
    try {
      const { done, value } = this.#running.drill.next(report);
      if (done) this.#end("done", value);
      else write(this.#running.text, value);
    } catch (error) {
      this.#end("failed", /** @type {Error} */ (error).message);
    }
  }

  /** @param {"done" | "failed"} className @param {string} words */
  #end(className, words) {
    if (!this.#running) return;
    this.#running.drill.return("");
    this.#running.entry.className = className;
    write(this.#running.text, words);
    this.#running = null;
  }
}
