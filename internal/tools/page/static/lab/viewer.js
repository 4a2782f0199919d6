// The replay viewer: its bar, its keys, and what the panel says of the recording.

import { byId, fill, inputById, make, write } from "../page/dom.js";
import { outcomeWords } from "../page/notice.js";
import { inline } from "./tree.js";

/** @import { Replay, ReplayStatus } from "../lib/types" */
/** @import { Screen } from "../page/screen.js" */

export class Viewer {
  /** @type {Replay | null} */ replay = null;
  #tick = 0;
  #last = 0;
  #tickRate = 1;
  #paused = false;
  #dragging = false;
  #running = false; // the match was, when its replay was fetched
  #listed = -1; // the tick whose inputs are shown
  #screen;

  /** @param {Screen} screen */
  constructor(screen) {
    this.#screen = screen;
    const [bar, box] = [inputById("seek"), inputById("tick")];
    bar.addEventListener("input", () => (this.#tick = bar.valueAsNumber));
    bar.addEventListener("pointerdown", () => (this.#dragging = true));
    for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => (this.#dragging = false));
    box.addEventListener("focus", () => {
      this.#goTo(this.#tick);
      box.valueAsNumber = this.#tick;
      box.select();
    });
    box.addEventListener("change", () => this.#goTo(Number.isNaN(box.valueAsNumber) ? this.#tick : box.valueAsNumber));
    box.addEventListener("keydown", (e) => (e.key === "Enter" || e.key === "Escape") && byId("canvas").focus());
    byId("speed").addEventListener("change", () => byId("canvas").focus({ preventScroll: true }));
    byId("pause").addEventListener("click", () => this.#togglePause());
    byId("back").addEventListener("click", () => this.#step(-1));
    byId("forth").addEventListener("click", () => this.#step(1));
    addEventListener("keydown", (e) => this.#key(e));
  }

  /** @param {Replay} replay @param {boolean} running */
  open(replay, running) {
    const { last, tickRate } = replay.status();
    this.replay = replay;
    [this.#tick, this.#last, this.#tickRate, this.#paused, this.#running, this.#listed] = [0, last, tickRate, false, running, -1];
  }

  close() {
    this.replay?.close();
    this.replay = null;
  }

  /** @param {KeyboardEvent} e */
  #key(e) {
    const typing = e.target === byId("tick");
    // Someone who goes through the controls by Tab presses them with Space.
    const pressing = e.code === "Space" && e.target instanceof Element && e.target.matches("button, summary, select");
    if (!this.replay || typing || pressing || e.ctrlKey || e.metaKey || e.altKey) return;
    const stride = e.shiftKey ? this.#tickRate : 1;
    /** @type {Record<string, () => void>} */
    const keys = {
      Space: () => this.#togglePause(),
      ArrowLeft: () => this.#step(-stride),
      ArrowRight: () => this.#step(stride),
      Home: () => this.#goTo(0),
      End: () => this.#goTo(this.#last),
      KeyG: () => byId("tick").focus(),
    };
    if (!Object.hasOwn(keys, e.code)) return;
    e.preventDefault();
    keys[e.code]();
  }

  #togglePause() {
    if (!this.#paused) return this.#goTo(this.#tick);
    if (this.#tick >= this.#last) this.#tick = 0;
    this.#paused = false;
  }

  /** @param {number} ticks */
  #step(ticks) {
    this.#goTo(Math.ceil(this.#tick) + ticks);
  }

  /** Pauses on a whole tick, so that the state is one that Step made and not a blend. @param {number} tick */
  #goTo(tick) {
    this.#tick = Math.min(Math.max(Math.ceil(tick), 0), this.#last);
    this.#paused = true;
  }

  /** @param {number} seconds of real time since the last frame @param {boolean} visible */
  frame(seconds, visible) {
    const { replay } = this;
    if (!replay) return;
    const dt = this.#paused || this.#dragging ? 0 : seconds * Number(inputById("speed").value);
    replay.verify();
    replay.seek(this.#tick + dt * this.#tickRate);
    const status = replay.status();
    [this.#tick, this.#last] = [status.tick, status.last];
    if (this.#tick >= this.#last && !this.#dragging) this.#paused = true;

    this.#screen.show(replay, { tick: this.#tick, tickRate: this.#tickRate, seat: null, lag: 2 }, dt, visible);
    this.#showBar();
    this.#showVerdict(status);
    if (this.#listed !== Math.ceil(this.#tick)) this.#showInputs(replay);
  }

  #showBar() {
    const [bar, box, tick] = [inputById("seek"), inputById("tick"), Math.ceil(this.#tick)];
    bar.max = box.max = String(this.#last);
    bar.valueAsNumber = tick;
    fill(bar);
    if (document.activeElement !== box) box.valueAsNumber = tick;
    write(byId("last"), String(this.#last));
    write(byId("pause"), this.#paused ? "Play" : "Pause");
    write(byId("clock"), `${this.#clock(this.#tick)} / ${this.#clock(this.#last)}`);
  }

  /** @param {number} tick */
  #clock(tick) {
    const seconds = Math.floor(tick / this.#tickRate);
    return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
  }

  /** @param {ReplayStatus} status */
  #showVerdict({ mismatch, verified, checked, checksums, shortfall, outcome, last }) {
    const sums = checksums === 1 ? "1 checksum" : `${checksums} checksums`;
    let verdict = `Comparing with the recording: tick ${checked} of ${last}…`;
    if (verified) verdict = checksums > 0 ? `These rules give the recorded match: ${sums} agree.` : "The file has no checksums to compare these rules with.";
    if (mismatch) verdict = `These rules do not give the recorded match: ${mismatch}. You see what they make of its inputs. If a rule has changed, change Version too.`;
    write(byId("verdict"), verdict);
    byId("verdict").classList.toggle("bad", mismatch !== "");
    byId("status").classList.toggle("good", mismatch === "");

    const lacks = this.#running && !outcome ? `The match was still running: this is all of it up to tick ${last}.` : `Not the whole match: ${shortfall}.`;
    write(byId("shortfall"), shortfall && lacks);
    write(byId("ending"), outcome ? outcomeWords(outcome, this.#screen) : "");
  }

  /** @param {Replay} replay */
  #showInputs(replay) {
    this.#listed = Math.ceil(this.#tick);
    write(byId("inputs-tick"), `at tick ${this.#listed}`);
    const rows = replay.exactSeats().flatMap(({ presence, player, missing, input }, seat) => {
      if (presence === "empty") return [];
      const row = make("li");
      const who = make("b", "", `${seat} ${player}${presence === "present" ? "" : ` (${presence})`}`);
      row.append(who, make("span", missing ? "missing" : "", missing ? "missing: the game got a guess" : input ? inline(input) : ""));
      return [row];
    });
    byId("inputs").replaceChildren(...rows);
  }
}
