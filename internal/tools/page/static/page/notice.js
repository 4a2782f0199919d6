// The words over the canvas: what the match is waiting for, how it ended, and errors.

import { InstepError } from "../lib/index.js";
import { byId, write } from "./dom.js";

/** @import { Outcome, Status } from "../lib/types" */
/** @import { Screen } from "./screen.js" */

/** Says something over the canvas; "" says nothing. @param {string} text @param {string} [action] a button's label */
export function notice(text, action = "") {
  byId("notice").hidden = text === "";
  write(byId("notice-text"), text);
  byId("again").hidden = action === "";
  write(byId("again"), action);
}

/** @param {Status} status @param {Screen} screen */
export function showStatus(status, screen) {
  const { stage, outcome, error, pausedBy, waitingFor } = status;
  /** @param {number} seat */
  const name = (seat) => (screen.scene && screen.drawing.name(seat, screen.scene)) || `seat ${seat}`;
  if (stage === "over" && outcome) notice(outcomeWords(outcome, screen), "Play again");
  else if (error) notice(sentence(error.message), "Join again");
  else if (stage === "catching up") notice(`Catching up: ${status.behind} ticks to go`);
  else if (waitingFor.length > 0) notice(`Waiting for ${waitingFor.map(name).join(", ")}`);
  else if (stage === "waiting") notice(status.final > 0 ? "Waiting for the result" : "Waiting for the other players");
  else if (stage !== "playing") notice(`${sentence(stage)}…`);
  else if (status.paused) notice(pausedBy === null ? "Paused" : `Paused by ${name(pausedBy)}`);
  else notice("");
}

/** Says how a match ended, in the drawing's words if it has any. @param {Outcome} outcome @param {Screen} screen */
export function outcomeWords(outcome, { drawing, scene }) {
  if (outcome.ending !== "finished") return `The match was ${outcome.ending} at tick ${outcome.tick}.\n${sentence(outcome.reason)}`.trim();
  const words = (scene && outcome.result.length > 0 && drawing.result(outcome.result, scene)) || plainResult(outcome.result);
  return `The match ended at tick ${outcome.tick}.\n${words}`.trim();
}

/** Shows a result as text if it is printable, and otherwise as numbers. @param {Uint8Array} result */
function plainResult(result) {
  const most = 200;
  if (result.length === 0) return "";
  const text = new TextDecoder().decode(result);
  const [label, shown] = /[\p{C}\uFFFD]/u.test(text.length > 1 ? text.replaceAll("\n", "") : text) ? ["Result, in bytes", result.join(" ")] : ["Result", text];
  return `${label}: ${shown.slice(0, most)}${shown.length > most ? "…" : ""}`;
}

/** @param {string} text */
const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** Shows an exception. One from the drawing gets its file and line. @param {unknown} error */
export function showError(error) {
  if (error instanceof InstepError) return notice(sentence(error.message), "Try again");
  const place = placeOf(error);
  notice(place ? `${place}\n${error}` : error instanceof Error ? sentence(error.message) : String(error), "Try again");
}

/** Logs an exception, and returns its place in the drawing, such as "draw.js, line 12", or "". @param {unknown} error */
function placeOf(error) {
  // The stack of a syntax error does not name the file. The browser tells it only to an error listener.
  let reported = "";
  addEventListener("error", (e) => (reported = `${e.filename}:${e.lineno}`), { once: true });
  reportError(error);
  const folder = new URL("game/", document.baseURI).href;
  const [, after = ""] = `${error instanceof Error ? error.stack : ""}\n${reported}`.split(folder);
  const [, file, line] = after.match(/^([^:\s]+):(\d+)/) ?? [];
  return file ? `${decodeURI(file)}, line ${line}` : "";
}
