// A loaded game, which joins matches and opens replays.

import { Client } from "./client.js";
import { startEngine } from "./engine.js";
import { withDefaults } from "./options.js";
import { recordReaders } from "./records.js";
import { Replay } from "./replay.js";
import { toBytes } from "./write.js";

/** @import * as api from "./types" */

const none = new Uint8Array();
const requestDefaults = { match: "", player: "", token: "", spectate: false, referee: false, delay: 0, mode: "", options: /** @type {string | Uint8Array} */ (none) };
const optionDefaults = { inputDelay: 0, sendRate: 0, interpDelay: 0, lean: "balanced", catchUpBudget: 0, manualReady: false, transport: "", model: none, keepAlive: true };
const leans = ["balanced", "quick", "smooth"]; // by the values of client.Lean

/** @param {typeof optionDefaults} options @param {string} storage the name under which to keep the ticket, or "" */
function goOptions(options, storage) {
  if (!leans.includes(options.lean)) throw new TypeError(`the option "lean" must be one of ${leans.join(", ")}`);
  return { ...options, lean: leans.indexOf(options.lean), storage };
}

/** @type {typeof api.loadGame} */
export async function loadGame(wasm, { name = "", runtime } = {}) {
  const program = await startEngine(wasm, runtime);
  return new Game(program.open("open", name));
}

/** @implements {api.Game<any, any>} */
export class Game {
  #go;

  /** @param {import("./engine.js").GoObject} go */
  constructor(go) {
    const about = JSON.parse(go.call("describe"));
    this.#go = go;
    go.engine.codes = about.Codes;
    /** @type {string} */ this.name = about.Name;
    /** @type {string} */ this.version = about.Version;
    /** @type {api.Mode} */ this.mode = about.Mode;
    /** @type {number} */ this.seats = about.Seats;
    /** @type {number} */ this.tickRate = about.TickRate;
    /** @type {api.Type} */ this.stateType = about.State;
    /** @type {api.Type} */ this.inputType = about.Input;
    this.records = recordReaders(about.Records, about.Codes);
  }

  /** @type {api.Game<any, any>["join"]} */
  async join(server, settings = {}) {
    const all = withDefaults(settings, { ...requestDefaults, ...optionDefaults, rejoin: true });
    const url = new URL(server, globalThis.location?.href).href.replace(/\/$/, "");
    // A tab keeps one ticket for each match that it asks for, so that it can go from one to another and back.
    const storage = all.rejoin && !all.spectate && !all.referee ? `instep ${JSON.stringify([url, this.name, all.match || all.mode])}` : "";
    const go = this.#go.open("join", { ...all, url, mode: all.mode || this.mode, options: toBytes(all.options) }, goOptions(all, storage));
    try {
      await go.call("waitForTicket");
    } catch (/** @type {any} */ error) {
      const { outcome } = go.read(this.records.status, "status");
      go.release();
      // A browser does not tell a page that a server has refused its origin.
      const page = globalThis.location?.origin;
      if (error.code === "unreachable" && page && page !== new URL(url).origin) error.message += `. If it is running, it may need --origins ${page}`;
      throw Object.assign(error, { outcome });
    }
    return new Client(this, go, all.keepAlive);
  }

  /** @type {api.Game<any, any>["connect"]} */
  connect(ticket, options = {}) {
    const all = withDefaults(options, optionDefaults);
    const text = typeof ticket === "string" ? ticket : JSON.stringify(ticket);
    return new Client(this, this.#go.open("connect", text, goOptions(all, "")), all.keepAlive);
  }

  /** @type {api.Game<any, any>["openReplay"]} */
  openReplay(file) {
    return new Replay(this, this.#go.open("openReplay", file instanceof ArrayBuffer ? new Uint8Array(file) : file));
  }
}
