// One seat or spectator in a running match.

import { onBeat } from "./metronome.js";
import { withDefaults } from "./options.js";
import { stateReader } from "./read.js";
import { InputWriter, toBytes } from "./write.js";

/** @import * as api from "./types" */

/** The values of bridge.Which. */
const states = { view: 0, confirmed: 1, predicted: 2 };
const perfectLink = { rtt: 0, jitter: 0, loss: 0, burst: 0, up: 0, down: 0, queue: 0, blip: 0, blipEvery: 0, cut: false };

/** How long the game may go without an update before the client makes its own, in ms. */
const idleAfter = { visible: 50, hidden: 10 };

/** @implements {api.Client<any, any>} */
export class Client {
  autopilot = false;
  #go;
  #records;
  #input;
  #read;
  #readExact;
  #updated = performance.now();
  #stopBeats;
  #online = () => this.networkChanged();
  /** @type {Promise<void> | undefined} */ #closing;

  /** @param {import("./game.js").Game} game @param {import("./engine.js").GoObject} go @param {boolean} keepAlive */
  constructor(game, go, keepAlive) {
    this.#go = go;
    this.#records = game.records;
    this.#input = new InputWriter(game.inputType);
    this.#read = stateReader(game.stateType, false);
    this.#readExact = stateReader(game.stateType, true);
    /** @type {api.Ticket} */
    this.ticket = JSON.parse(go.call("ticket"));
    this.seat = this.status().seat;
    this.#stopBeats = keepAlive ? onBeat(() => this.#keepAlive()) : () => {};
    globalThis.addEventListener?.("online", this.#online);
  }

  /** @param {unknown} [input] */
  update(input) {
    this.#input.write(input);
    return this.#advance("update", this.#input.bytes, this.#input.size);
  }

  #keepAlive() {
    if (performance.now() - this.#updated < idleAfter[globalThis.document?.hidden ? "hidden" : "visible"]) return;
    const error = this.#advance("updateIdle");
    if (error && error.code !== "input_full") this.#stopBeats();
  }

  /** @param {string} method @param {unknown[]} args @returns {api.InstepError | null} */
  #advance(method, ...args) {
    const error = this.#go.attempt(this.autopilot ? "updateByBot" : method, ...args);
    this.#updated = performance.now();
    return error;
  }

  view() {
    return this.#go.read(this.#read, "state", states.view);
  }

  exactView() {
    return this.#go.read(this.#readExact, "state", states.view);
  }

  confirmed() {
    return this.#go.read(this.#read, "state", states.confirmed);
  }

  predicted() {
    return this.#go.read(this.#read, "state", states.predicted);
  }

  /** @param {keyof states} [of] */
  points(of = "view") {
    if (!Object.hasOwn(states, of)) throw new TypeError(`there is no state "${of}": use view, confirmed or predicted`);
    return this.#go.read(this.#records.points, "points", states[of]);
  }

  events() {
    return this.#go.read(this.#records.events, "events");
  }

  /** @returns {api.Status} */
  status() {
    return this.#go.read(this.#records.status, "status");
  }

  stats() {
    return this.#go.read(this.#records.stats, "stats");
  }

  ready() {
    this.#go.call("ready");
  }

  networkChanged() {
    this.#go.call("networkChanged");
  }

  /** @param {boolean} paused */
  setPaused(paused) {
    this.#go.call("setPaused", Boolean(paused));
  }

  /** @param {string | Uint8Array} data @param {number[]} to */
  send(data, ...to) {
    const bytes = toBytes(data);
    if (!(bytes instanceof Uint8Array)) throw new TypeError("a message must be a string or a Uint8Array");
    if (!to.every((seat) => Number.isInteger(seat) && seat >= 0 && seat < 255)) throw new TypeError(`${JSON.stringify(to)} are not the numbers of seats`);
    this.#go.call("send", bytes, Uint8Array.from(to));
  }

  /** @param {string | Uint8Array} data @param {number[]} seats */
  sendTo(data, seats) {
    if (seats.length > 0) this.send(data, ...seats);
  }

  messages() {
    return this.#go.read(this.#records.messages, "messages");
  }

  /** @param {api.Impairment} link */
  impair(link) {
    this.#go.call("impair", withDefaults(link, perfectLink));
  }

  corrupt(field = "") {
    return this.#go.call("corrupt", String(field));
  }

  close() {
    return this.#end("close");
  }

  drop() {
    return this.#end("drop");
  }

  /** @param {string} method @returns {Promise<void>} */
  #end(method) {
    this.#stopBeats();
    globalThis.removeEventListener?.("online", this.#online);
    const ending = (this.#closing ??= /** @type {Promise<void>} */ (this.#go.call(method)));
    this.#go.release();
    return ending;
  }
}
