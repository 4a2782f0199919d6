// The game's own Go code, compiled to WebAssembly: see package browser.

import { readPoints, stateReader } from "./state.js";

/**
 * @typedef {object} Moment What is shown.
 * @property {number} tick
 * @property {import("./instep").GameEvent[] | null} events
 */

/**
 * @typedef {object} Link How a live match stands. Times are in milliseconds.
 * @property {"connecting"|"loading"|"waiting"|"catching up"|"playing"|"reconnecting"|"over"} stage
 * @property {string} [error] why it cannot go on
 * @property {number} seat 255 for a spectator
 * @property {string} transport
 * @property {boolean} paused
 * @property {number} final
 * @property {number} behind
 * @property {number} rtt
 * @property {number} buffer
 * @property {number} rollbacks
 * @property {number} lastRollback
 * @property {number} sent
 * @property {number} received
 * @property {string} recoveredFrom
 * @property {number} desyncs
 * @property {{tick: number, field: string, got: string, want: string, repaired: boolean}} desync
 * @property {{ending: string, tick: number, hash: string, result: string, reason: string}} [outcome]
 */

/** @typedef {Moment & Link} Report */
/** @typedef {import("./state.js").Layout} Layout */
/** @typedef {Record<string, (...args: unknown[]) => any>} Exports */

export class Engine {
  #go;
  #read;

  /** Starts the WebAssembly, and picks one of its games. @param {string} game */
  static async load(game) {
    const go = new (Reflect.get(globalThis, "Go"))();
    const { instance } = await WebAssembly.instantiateStreaming(fetch("client.wasm"), go.importObject);
    /** @type {Exports} */
    const exports = await new Promise((resolve, reject) => {
      Object.assign(globalThis, { instepReady: resolve });
      go.run(instance).then(() => reject(new Error("The game's main ended before it called cli.Main.")));
    });
    return new Engine(exports, game);
  }

  /** @param {Exports} exports @param {string} game */
  constructor(exports, game) {
    this.#go = exports;
    /** @type {{tickRate: number, state: Layout, input: Layout}} */
    this.game = JSON.parse(this.#call("choose", game));
    this.#read = stateReader(this.game.state);
  }

  /** Go cannot throw, so it returns its errors. @param {string} name @param {unknown[]} args */
  #call(name, ...args) {
    const result = this.#go[name](...args);
    if (result instanceof Error) throw result;
    return result;
  }

  /**
   * Joins a match. A full one gives an error named "full".
   * @param {{match: string, player: string, mode: string, spectate: boolean, transport: string}} request
   */
  async join(request) {
    await this.#call("join", JSON.stringify(request));
  }

  /** @param {Uint8Array} file @returns {{match: string, last: number, tickRate: number}} */
  openReplay(file) {
    return JSON.parse(this.#call("openReplay", file));
  }

  /** Leaves the match or replay, as must be done before the next. */
  async close() {
    this.#read = stateReader(this.game.state);
    await this.#call("close");
  }

  /** Moves a live match on. @param {object} input @param {boolean} autopilot @returns {Report} */
  update(input, autopilot) {
    return JSON.parse(this.#call("update", JSON.stringify(input ?? {}), autopilot));
  }

  /** Moves a replay to a tick, which may have a fraction. @param {number} tick @returns {Moment} */
  seek(tick) {
    return JSON.parse(this.#call("seek", tick));
  }

  /** The state to show, or null before there is one. */
  state() {
    const data = this.#call("state");
    return data && this.#read(data);
  }

  /** @param {"drawn" | "final" | "predicted"} which */
  points(which) {
    return readPoints(this.#call("points", which));
  }

  /** @param {{rtt: number, jitter: number, loss: number, cut: boolean}} link in ms, ms and percent */
  impair({ rtt, jitter, loss, cut }) {
    this.#call("impair", rtt, jitter, loss / 100, cut);
  }

  /** Forgets all but the ticket, and connects again. */
  async newDevice() {
    await this.#call("newDevice");
  }

  /** Adds one to a field; if it is "", to one of Go's choice. @param {string} field @returns {string} the field */
  corrupt(field) {
    return this.#call("corrupt", field);
  }
}
