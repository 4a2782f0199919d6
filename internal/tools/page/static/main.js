// Puts the page together, and runs its loop.

import { Controls } from "./controls.js";
import { byId, inputById, write } from "./dom.js";
import { Drills } from "./drills.js";
import { Engine } from "./engine.js";
import { Graphs } from "./graphs.js";
import * as panel from "./panel.js";
import { plainDrawing } from "./plain.js";
import { color, Stage } from "./stage.js";
import { showTree } from "./tree.js";
import { Viewer } from "./viewer.js";

/** @typedef {{game: string, mode: string, drawing?: string, replay?: boolean}} Config What package page serves. */

const canvas = /** @type {HTMLCanvasElement} */ (byId("canvas"));
const query = new URLSearchParams(location.search);
const slowFrame = 50; // ms
const animals = ["Otter", "Falcon", "Lynx", "Heron", "Gecko", "Orca", "Ibex", "Wren", "Koi", "Moth"];

class Page {
  /** @type {"live" | "replay" | null} */ source = null;
  /** @type {import("./instep").Scene | null} */ scene = null;
  /** @type {import("./engine.js").Report | null} */ report = null;
  match = "";
  role = query.has("spectate") ? "spectate" : "play";
  player = query.get("name") || (sessionStorage.player ??= `${animals[Math.floor(Math.random() * 10)]}${Math.floor(10 + Math.random() * 90)}`);
  #cut = false;
  #full = false; // so the player spectates
  #lastFrame = 0;
  #lastTree = 0;
  #opening = Promise.resolve();
  /** What has passed since the last frame that was drawn. */
  #undrawn = { dt: 0, events: /** @type {import("./instep").GameEvent[]} */ ([]) };
  #graphs = new Graphs();
  #viewer = new Viewer();

  /** @param {Config} config @param {Engine} engine @param {Required<import("./instep").Drawing>} drawing */
  constructor(config, engine, drawing) {
    this.config = config;
    this.engine = engine;
    this.drawing = drawing;
    this.mode = [query.get("mode")?.toLowerCase() ?? ""].find(panel.isMode) ?? config.mode;
    this.stage = new Stage(canvas, drawing);
    this.controls = new Controls(canvas, (p) => this.stage.toWorld(p));
    this.drills = new Drills({
      cut: (cut) => this.#impair(cut),
      newDevice: () => this.#newDevice(),
      corrupt: () => engine.corrupt(this.scene ? drawing.corrupt(this.scene) : ""),
      mode: () => this.mode,
    });
    panel.watchSliders(() => this.#impair(this.#cut));
    panel.onChoice("mode", (mode) => {
      if (mode === this.mode) return;
      query.delete("match");
      this.open(mode, this.role === "replay" ? "play" : this.role);
    });
    panel.onChoice("role", (role) => role !== this.role && this.open(this.mode, role));
    byId("again").addEventListener("click", () => this.#startAgain());
  }

  /** Reloads, since the server may have been started again with other rules. */
  #startAgain() {
    if (this.report?.outcome) query.delete("match");
    else delete sessionStorage.player; // another tab may have its seat
    location.replace(`?${query}`);
  }

  /** @param {boolean} cut */
  #impair(cut) {
    this.#cut = cut;
    if (this.source === "live") this.engine.impair({ ...panel.impairment(), cut });
  }

  #newDevice() {
    this.source = null;
    this.#opening = this.#opening.then(async () => {
      await this.engine.newDevice();
      this.#resume();
    });
  }

  /** Lets the loop run on a new connection, which is as bad as the sliders say. */
  #resume() {
    this.source = "live";
    this.#impair(false);
  }

  /** Starts to play, spectate or watch a replay, after any start before it. @param {string} mode @param {string} role */
  open(mode, role) {
    this.#opening = this.#opening.then(async () => {
      Object.assign(this, { mode, role, source: null, scene: null, report: null });
      await this.engine.close();
      panel.showChoices(mode, role);
      panel.notice("Connecting…");
      await (role === "replay" ? this.#openReplay() : this.#join()).catch((error) => {
        const gone = error instanceof TypeError; // as from fetch
        panel.notice(gone ? "The server does not answer. Is it still running?" : error.message, "Try again");
      });
    });
  }

  async #join() {
    const { mode, player } = this;
    this.#full = false;
    this.match = query.get("match") || (await (await ask(`match?mode=${mode}`, "POST")).text());
    const request = { match: this.match, mode, player, transport: query.get("transport") ?? "", spectate: this.role === "spectate" };
    await this.engine.join(request).catch((error) => {
      if (error.name !== "full" || request.spectate) throw error;
      panel.showChoices(mode, (this.role = "spectate"));
      this.#full = true;
      return this.engine.join({ ...request, spectate: true });
    });
    this.#resume();

    // A reload comes back to the same place, and the link leads another player there.
    query.set("mode", mode);
    query.delete("spectate");
    const shared = new URLSearchParams(query);
    shared.delete("name");
    byId("second").setAttribute("href", `?${shared}`);
    history.replaceState(null, "", `?${query}${request.spectate ? "&spectate" : ""}`);
  }

  async #openReplay() {
    const match = encodeURIComponent(this.match);
    const file = await (await ask(this.config.replay ? "replay" : `v1/matches/${match}/replay`)).arrayBuffer();
    const replay = this.engine.openReplay(new Uint8Array(file));
    this.#viewer.open(replay);
    this.source = "replay";
    byId("state").toggleAttribute("open", true);
    panel.notice("");
    panel.showStatus(true, ["replay", replay.match, `${(file.byteLength / 1000).toFixed(1)} kB`]);
  }

  /** Runs the loop: on animation frames, and without drawing when the browser gives none. */
  run() {
    const metronome = new Worker("metronome.js");
    let idleSince = 0;
    /** @param {boolean} visible */
    const frame = (visible) => {
      try {
        this.#frame(visible);
      } catch (error) {
        this.source = null;
        panel.notice(String(error), "Try again");
        console.error(error);
      }
      idleSince = performance.now();
    };
    let drawn = 0;
    /** @param {number} now */
    const animate = (now) => {
      const start = performance.now();
      frame(true);
      // Between slow frames a browser hands over one packet at most. So once one is painted, rest for half as long.
      if (now - drawn > slowFrame) setTimeout(() => setTimeout(requestAnimationFrame, (performance.now() - start) / 2, animate));
      else requestAnimationFrame(animate);
      drawn = now;
    };
    metronome.onmessage = () => {
      if (performance.now() - idleSince > (document.hidden ? 10 : slowFrame)) frame(false);
      metronome.postMessage(null);
    };
    metronome.postMessage(null);
    requestAnimationFrame(animate);
  }

  /** @param {boolean} visible */
  #frame(visible) {
    const now = performance.now();
    const elapsed = Math.min(now - this.#lastFrame, 100) / 1000;
    this.#lastFrame = now;
    if (this.source === "live") this.#show(this.#play(now), elapsed, visible);
    if (this.source === "replay") {
      const { tick, dt } = this.#viewer.advance(elapsed);
      this.#show(this.engine.seek(tick), dt, visible);
    }
    if (this.source || !this.report) this.drills.update(this.report);
    if (this.scene && now - this.#lastTree > 200 && byId("state").hasAttribute("open")) {
      this.#lastTree = now;
      showTree(byId("tree"), this.scene.state);
    }
  }

  /** @param {number} now */
  #play(now) {
    const { scene, controls } = this;
    const input = controls.sample(() => (scene && scene.seat !== null ? this.drawing.input(controls, scene) : {}));
    const report = (this.report = this.engine.update(input, inputById("autopilot").checked));
    this.#graphs.add(report, now);
    panel.showReport(report, this.player, this.#full ? `${this.match} is full` : this.match);
    return report;
  }

  /** @param {import("./engine.js").Moment} moment @param {number} dt @param {boolean} visible */
  #show({ tick, events }, dt, visible) {
    const { engine, report } = this;
    // Sparks for what happened during an outage, or in a hidden tab, would all go off at once.
    const recent = [...this.#undrawn.events, ...(events ?? [])].filter((e) => e.Tick > tick - 2 * engine.game.tickRate);
    this.#undrawn = { dt: Math.min(this.#undrawn.dt + dt, 0.5), events: recent };
    const state = visible && engine.state();
    if (!state) return;

    const predicted = this.mode === "rollback" || this.mode === "statesync";
    /** @type {import("./instep").Point[] | undefined} */
    let points;
    this.scene = {
      ...this.#undrawn,
      state,
      tick,
      seat: report && report.seat !== 255 ? report.seat : null,
      time: (this.scene?.time ?? 0) + this.#undrawn.dt,
      lag: 2 + (report && !predicted ? ((report.rtt + report.buffer) / 1000) * engine.game.tickRate : 0),
      screen: this.stage.screen,
      pixel: 1,
      get points() {
        return (points ??= engine.points("drawn"));
      },
      color,
      text: this.stage.text,
    };
    this.#undrawn = { dt: 0, events: [] };
    const overlay = report && inputById("overlay").checked;
    this.stage.draw(this.scene, overlay ? { final: engine.points("final"), predicted: engine.points("predicted") } : null);
  }
}

/** Fetches from the server, and throws what it says if it refuses. @param {string} path @param {string} [method] */
async function ask(path, method) {
  const response = await fetch(path, { method });
  if (response.ok) return response;
  const json = response.headers.get("Content-Type")?.includes("json");
  throw new Error(json ? (await response.json()).error : await response.text());
}

async function main() {
  /** @type {Config} */
  const config = await (await ask("page.json")).json();
  document.title = `${config.game} · instep`;
  write(byId("game"), config.game);
  document.body.classList.toggle("file", config.replay === true);

  const [engine, own] = await Promise.all([Engine.load(config.game), config.drawing ? import(config.drawing) : {}]);
  const drawing = { ...plainDrawing(engine.game.input), ...("input" in own && { help: "" }), ...own };
  write(byId("help"), drawing.help);
  write(byId("TouchA"), drawing.buttons.a);
  write(byId("TouchB"), drawing.buttons.b);
  byId("state").toggleAttribute("open", !("draw" in own));
  // After a click on the panel, the keys go to the game again.
  addEventListener("click", (e) => e.detail > 0 && !(e.target instanceof HTMLSelectElement) && getSelection()?.isCollapsed && canvas.focus({ preventScroll: true }));

  const page = new Page(config, engine, drawing);
  Object.assign(globalThis, { page }); // for the console: page.scene.state, page.report
  page.open(page.mode, config.replay ? "replay" : page.role);
  page.run();
}

main().catch((error) => {
  panel.notice(String(error));
  console.error(error);
});
