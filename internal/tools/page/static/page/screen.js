// Plays a match or a replay on the canvas, with the game's drawing and controls.

import { loadGame } from "../lib/index.js";
import { Controls } from "./controls.js";
import { byId, write } from "./dom.js";
import { showError } from "./notice.js";
import { plainDrawing } from "./plain.js";
import { color, Stage } from "./stage.js";

/** @import { Drawing, Scene } from "../instep" */
/** @import { Client, GameEvent, Point, Source } from "../lib/types" */

/** @typedef {{game: string, client: string, drawing?: string}} Settings What package page writes to page.json. */

const slowFrame = 25; // ms: at 30 packets a second, frames this slow could hold packets back
const eventsLast = 2; // seconds, after which an event is too old to draw

/** Loads the game and its drawing. */
export async function loadScreen() {
  const response = await fetch("page.json", { cache: "no-cache" });
  if (!response.ok) throw new Error(`page.json is missing (HTTP ${response.status}): upload the whole folder that build web wrote.`);
  /** @type {Settings} */
  const settings = await response.json();
  const [game, own] = await Promise.all([
    loadGame(settings.client, { name: settings.game }),
    settings.drawing ? import(new URL(settings.drawing, document.baseURI).href) : {},
  ]);
  const drawing = { ...plainDrawing(game.inputType), ...("input" in own && { help: "" }), ...own };
  return { game, settings, screen: new Screen(drawing), drawn: "draw" in own };
}

export class Screen {
  /** @type {Scene | null} the last that was drawn */ scene = null;
  /** Whether to mark the positions that are final, predicted and drawn. */
  overlay = false;
  /** @type {Source | null} */ #source = null;
  /** What has passed since the last frame that was drawn. */
  #undrawn = { dt: 0, events: /** @type {GameEvent[]} */ ([]) };
  #stage;

  /** @param {Required<Drawing>} drawing */
  constructor(drawing) {
    const canvas = /** @type {HTMLCanvasElement} */ (byId("canvas"));
    this.drawing = drawing;
    this.#stage = new Stage(canvas, drawing);
    this.controls = new Controls(canvas, (p) => this.#stage.toWorld(p));
    write(byId("TouchA"), drawing.buttons.a);
    write(byId("TouchB"), drawing.buttons.b);
    write(byId("help"), drawing.help);
  }

  /** Forgets what it has shown. */
  clear() {
    [this.scene, this.#source, this.#undrawn] = [null, null, { dt: 0, events: [] }];
  }

  /** Runs one frame of a live match. @param {Client} client @param {number} dt @param {boolean} visible */
  play(client, dt, visible) {
    const { scene, controls, drawing } = this;
    client.update(controls.sample(() => (scene && scene.seat !== null ? drawing.input(controls, scene) : {})));
    write(byId("help"), controls.touchHelp(drawing) || drawing.help);

    const status = client.status();
    const { seat, tickRate, mode } = status;
    let lag = 2;
    if (mode === "lockstep" || mode === "framesync") {
      const { rtt, buffer } = client.stats();
      lag += ((rtt + buffer) / 1000) * tickRate;
    }
    this.show(client, { tick: status.ownTick, tickRate, seat, lag }, dt, visible);
    if (visible && this.scene && this.overlay) this.#stage.drawOverlay(this.scene.points, client.points("confirmed"), client.points("predicted"));
    return status;
  }

  /**
   * @param {Source} source
   * @param {{tick: number, tickRate: number, seat: number | null, lag: number}} at
   * @param {number} dt seconds of play since the last call
   * @param {boolean} visible false only takes the events
   */
  show(source, { tick, tickRate, seat, lag }, dt, visible) {
    if (source !== this.#source) this.clear();
    this.#source = source;
    // Effects for all that happened during an outage, or in a hidden tab, would go off at once.
    const events = [...this.#undrawn.events, ...source.events()].filter((e) => e.Tick > tick - eventsLast * tickRate);
    this.#undrawn = { dt: Math.min(this.#undrawn.dt + dt, 0.5), events };
    const state = visible && source.view();
    if (!state) return;

    /** @type {Point[] | undefined} */
    let points;
    const before = this.scene;
    this.scene = {
      ...this.#undrawn,
      state,
      tick,
      seat,
      lag,
      time: (before?.time ?? 0) + this.#undrawn.dt,
      screen: this.#stage.screen,
      pixel: 1,
      get points() {
        return (points ??= source.points());
      },
      color,
      text: this.#stage.text,
    };
    this.#undrawn = { dt: 0, events: [] };
    if (!before) this.drawing.start(this.scene);
    this.#stage.draw(this.scene);
  }
}

/**
 * Calls frame for each animation frame, and a few times a second while there are none.
 * An exception is shown, and stops it.
 * @param {(dt: number, visible: boolean) => void} frame dt is in seconds
 */
export function runFrames(frame) {
  let last = performance.now();
  let failed = false;
  /** @param {boolean} visible */
  const run = (visible) => {
    const now = performance.now();
    try {
      if (!failed) frame(Math.min(now - last, 100) / 1000, visible);
    } catch (error) {
      failed = true;
      showError(error);
    }
    last = now;
  };
  let drawn = 0;
  /** @param {number} now */
  const animate = (now) => {
    const start = performance.now();
    run(true);
    // Between slow frames a browser delivers at most one packet. So after a slow frame is painted, wait half as long again.
    if (now - drawn > slowFrame) setTimeout(() => setTimeout(requestAnimationFrame, (performance.now() - start) / 2, animate));
    else requestAnimationFrame(animate);
    drawn = now;
  };
  requestAnimationFrame(animate);
  setInterval(() => document.hidden && run(false), 250);
}
