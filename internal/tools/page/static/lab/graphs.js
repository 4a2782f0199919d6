// Live graphs of the link: the last 15 seconds, ten samples a second.

import { blank, byId, write } from "../page/dom.js";

/** @typedef {import("./main.js").Report} Report */

const samples = 150;
const period = 100; // ms

/** @param {number} n */
const ticks = (n) => (n === 1 ? "1 tick" : `${n} ticks`);

class Graph {
  /** @type {number[][]} each sample has a value for each line */
  #history = [];
  #element;
  #least;

  /** @param {string} id @param {number} least the smallest top of the scale */
  constructor(id, least) {
    this.#element = byId(id);
    this.#least = least;
  }

  /** @param {number[]} values */
  add(values) {
    if (this.#history.push(values) > samples) this.#history.shift();
  }

  /** @param {(newest: number[], lastSecond: number[]) => string} label */
  show(label) {
    const newest = this.#history.at(-1) ?? [];
    const text = label(newest, this.#history.slice(-1000 / period).map(([v]) => v));
    write(/** @type {HTMLElement} */ (this.#element.querySelector("output")), text);

    const { g, width, height } = blank(/** @type {HTMLCanvasElement} */ (this.#element.querySelector("canvas")));
    const top = Math.max(this.#least, ...this.#history.flat()) * 1.15;
    const step = width / (samples - 1);
    const start = width - (this.#history.length - 1) * step;
    const color = getComputedStyle(this.#element).color;
    Object.assign(g, { strokeStyle: color, fillStyle: color, lineWidth: 1.5, lineJoin: "round" });
    newest.forEach((_, line) => {
      g.beginPath();
      this.#history.forEach((values, i) => g.lineTo(start + i * step, (height - 1) * (1 - values[line] / top)));
      g.globalAlpha = line === 0 ? 1 : 0.5;
      g.stroke();
      g.lineTo(width, height);
      g.lineTo(start, height);
      g.globalAlpha = 0.12;
      g.fill();
    });
  }
}

export class Graphs {
  #rtt = new Graph("graph-rtt", 50);
  #rollback = new Graph("graph-rollback", 6);
  #buffer = new Graph("graph-buffer", 100);
  #bytes = new Graph("graph-bytes", 4);
  #deepest = 0; // since the last sample
  #rollbacks = 0;
  /** @type {{at: number, sent: number, received: number}[]} the last second's */
  #totals = [];

  /** @param {Report} report @param {number} now in ms */
  add(report, now) {
    if (report.rollbacks !== this.#rollbacks) this.#deepest = Math.max(this.#deepest, report.lastRollback);
    this.#rollbacks = report.rollbacks;
    if (now - (this.#totals.at(-1)?.at ?? -period) < period) return;

    const { bytesSent: sent, bytesReceived: received } = report;
    if (this.#totals.push({ at: now, sent, received }) > 1 + 1000 / period) this.#totals.shift();
    const [then] = this.#totals;
    /** @param {number} bytes @returns kB a second */
    const rate = (bytes) => Math.max(bytes, 0) / Math.max(now - then.at, period);

    this.#rtt.add([report.rtt]);
    this.#rollback.add([this.#deepest]);
    this.#buffer.add([report.buffer]);
    this.#bytes.add([rate(received - then.received), rate(sent - then.sent)]);
    this.#deepest = 0;
    if (document.hidden) return;
    this.#rtt.show(([ms]) => `${ms.toFixed(0)} ms`);
    this.#rollback.show((_, second) => ticks(Math.max(...second)));
    this.#buffer.show(([ms]) => `${ms.toFixed(0)} ms`);
    this.#bytes.show(([down, up]) => `↓${down.toFixed(1)} ↑${up.toFixed(1)}`);
  }
}
