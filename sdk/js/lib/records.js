// Readers for the images that are the same for every game. Package bridge, in Go, has their types.

import { InstepError } from "./engine.js";
import { reader } from "./read.js";

/** @typedef {import("./types").Type} Type */
/** @typedef {import("./read.js").Reader} Reader */

const noSeat = 255;
const modes = ["rollback", "lockstep", "framesync", "statesync"];
const phases = ["predicted", "confirmed", "cancelled"];
const presences = ["empty", "joined", "present", "away", "left"];
const utf8 = new TextDecoder();

/** Turns "PausedBy" into "pausedBy", and "RTT" into "rtt". @param {string} name */
const camelCase = (name) => name.replace(/^[A-Z]+$|^./, (start) => start.toLowerCase());

/** @param {number} seat */
const seatOrNull = (seat) => (seat === noSeat ? null : seat);

/** @param {{ending: string, hash: bigint, result: number[]}} raw */
function outcomeOf(raw) {
  if (!raw.ending) return null;
  return { ...raw, hash: raw.hash ? raw.hash.toString(16).padStart(16, "0") : "", result: Uint8Array.from(raw.result) };
}

/** @param {Record<string, Type>} types @param {import("./types").ErrorCode[]} codes @returns {Record<string, Reader>} */
export function recordReaders(types, codes) {
  /** @param {Type} type @param {(raw: any) => unknown} [convert] @returns {Reader} */
  const record = (type, convert = (raw) => raw) => {
    const read = reader(type, { rename: camelCase, exact: ({ name }) => name === "Hash" });
    return (image) => convert(read(image));
  };
  const events = reader(types.Events); // with Go's names, like the state that they belong to
  return {
    events: (image) => events(image).map((/** @type {{Phase: number}} */ e) => ({ ...e, Phase: phases[e.Phase] })),
    points: record(types.Points),
    stats: record(types.Stats, (raw) => ({ ...raw, lastDesync: raw.desyncs > 0 ? raw.lastDesync : null })),
    status: record(types.Status, ({ stageName, code, joined, ...raw }) => ({
      ...raw,
      stage: stageName,
      error: code === 0 ? null : new InstepError(codes[code], raw.error),
      mode: modes[raw.mode],
      seat: seatOrNull(raw.seat),
      pausedBy: raw.paused ? seatOrNull(raw.pausedBy) : null,
      outcome: outcomeOf(raw.outcome),
    })),
    messages: record(types.Messages, (all) =>
      all.map((/** @type {{from: number, data: number[]}} */ m) => {
        const data = Uint8Array.from(m.data);
        return { from: m.from, data, text: utf8.decode(data) };
      }),
    ),
    replayStatus: record(types.ReplayStatus, (raw) => ({ ...raw, mode: modes[raw.mode], outcome: outcomeOf(raw.outcome) })),
    seats: record(types.Seats, (all) => all.map((/** @type {{presence: number}} */ s) => ({ ...s, presence: presences[s.presence] }))),
  };
}
