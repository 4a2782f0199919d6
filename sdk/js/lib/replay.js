// A recorded match.

import { reader, stateReader } from "./read.js";

/** @import * as api from "./types" */

/** @implements {api.Replay<any, any>} */
export class Replay {
  #go;
  #records;
  #read;
  #readExact;
  #readInput;

  /** @param {import("./game.js").Game} game @param {import("./engine.js").GoObject} go */
  constructor(game, go) {
    this.#go = go;
    this.#records = game.records;
    this.#read = stateReader(game.stateType, false);
    this.#readExact = stateReader(game.stateType, true);
    this.#readInput = { plain: reader(game.inputType), exact: reader(game.inputType, { exact: () => true }) };
  }

  /** @param {number} tick */
  seek(tick) {
    this.#go.call("seek", Number(tick));
  }

  verify(budget = 4) {
    this.#go.call("verify", Math.min(budget, 3600_000));
  }

  view() {
    return this.#go.read(this.#read, "state");
  }

  exactView() {
    return this.#go.read(this.#readExact, "state");
  }

  points() {
    return this.#go.read(this.#records.points, "points");
  }

  events() {
    return this.#go.read(this.#records.events, "events");
  }

  status() {
    return this.#go.read(this.#records.replayStatus, "status");
  }

  seats() {
    return this.#seats(this.#readInput.plain);
  }

  exactSeats() {
    return this.#seats(this.#readInput.exact);
  }

  /** @param {import("./read.js").Reader} readInput */
  #seats(readInput) {
    return this.#go.read(this.#records.seats, "seats").map((/** @type {object} */ s, /** @type {number} */ seat) => ({ ...s, input: this.#go.read(readInput, "input", seat) }));
  }

  close() {
    this.#go.release();
  }
}
