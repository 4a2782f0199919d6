// What events look like. An effect starts when its event is predicted, and stops if that is cancelled.

import { disc, glow, ring, stroke, turn } from "./paint.js";
import { blastRadius, Core, EventBlast, EventFall, EventStrike, Hero, Minion, teams, Tower } from "./rules.js";
import { figures } from "./units.js";

/** @typedef {CanvasRenderingContext2D} Canvas */
/** @typedef {import("./types").Scene} Scene */
/** @typedef {import("./types").Vec} Vec */
/** @typedef {(g: Canvas, t: number) => void} Painter t runs from 0 to 1 */

/** @type {{key: unknown, age: number, lasts: number, paint: Painter}[]} */
let effects = [];

export function clearEffects() {
  effects = [];
}

/** Shows where an order points. @param {Vec} at @param {string} color */
export function mark(at, color) {
  effects.push({ key: null, age: 0, lasts: 0.35, paint: (g, t) => ring(g, at.X, at.Y, 1.1 - 0.9 * t, color, 0.14) });
}

/** @param {Scene} scene */
export function react({ events, time }) {
  for (const e of events) {
    if (e.Phase === "cancelled") effects = effects.filter(({ key }) => key !== e.Key);
    const figure = figures.get(e.Subject);
    if (e.Phase !== "predicted" || !figure) continue; // what happens in the fog is not shown
    /** @param {number} lasts seconds @param {Painter} paint */
    const add = (lasts, paint) => effects.push({ key: e.Key, age: 0, lasts, paint });
    const { Kind, Team } = figure.unit;
    const { color } = teams[Team];
    if (e.Kind === EventStrike) {
      const flight = Kind === Minion ? 0 : 0.14;
      Object.assign(figure, { struck: time, facing: Math.atan2(e.At.Y - figure.y, e.At.X - figure.x) });
      Object.assign(figures.get(e.Value) ?? {}, { hurt: time + flight });
      if (flight) add(flight, bolt({ X: figure.x, Y: figure.y + (Kind >= Tower ? 1.7 : 0) }, e.At, color, Kind === Hero ? 0.2 : 0.36));
    } else if (e.Kind === EventBlast) {
      add(0.6, burst(e.At, blastRadius, "#ffb24d"));
    } else if (e.Kind === EventFall) {
      add(Kind === Minion ? 0.4 : 0.9, burst(e.At, Kind === Minion ? 1 : Kind === Core ? 9 : 3.2, color));
    }
  }
}

/** @param {Canvas} g @param {Scene} scene */
export function drawEffects(g, { dt }) {
  effects = effects.filter((effect) => (effect.age += dt) < effect.lasts);
  for (const { age, lasts, paint } of effects) {
    paint(g, age / lasts);
    g.globalAlpha = 1;
  }
}

/** @param {Vec} from @param {Vec} to @param {string} color @param {number} size @returns {Painter} */
const bolt = (from, to, color, size) => (g, t) => {
  /** @param {number} share @returns {[number, number]} */
  const along = (share) => [from.X + (to.X - from.X) * share, from.Y + (to.Y - from.Y) * share];
  g.beginPath();
  g.moveTo(...along(Math.max(0, t - 0.4)));
  g.lineTo(...along(t));
  stroke(g, `${color}bb`, size);
  glow(g, ...along(t), 5 * size, color, 1);
  disc(g, ...along(t), size, "#fff");
};

/** @param {Vec} at @param {number} radius @param {string} color @returns {Painter} */
const burst = (at, radius, color) => (g, t) => {
  const spread = radius * (1 - (1 - t) ** 4);
  g.globalAlpha = 1 - t;
  glow(g, at.X, at.Y, radius * 1.4, color, 0.6);
  glow(g, at.X, at.Y, 0.6 * radius * (1 - t), "#ffffff", 0.7);
  ring(g, at.X, at.Y, spread, color, 0.12 * radius * (1 - t) + 0.02);
  for (let i = 0; i < 14; i++) {
    const [angle, far] = [at.X + (i * turn) / 14, spread * (0.6 + (i % 4) / 5)];
    disc(g, at.X + far * Math.cos(angle), at.Y + far * Math.sin(angle), 0.06 * radius * (1 - t), i % 2 ? color : "#fff");
  }
};
