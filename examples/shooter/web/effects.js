// Tracers, sparks and blasts. Each starts when its event is predicted, and stops if that is cancelled.

import { bearing, disc, glow, line, ring, toward } from "./paint.js";
import { BlastRadius, EventBlast, EventHit, EventKill, EventPickUp, EventShot, teamOf } from "./rules.js";
import { crateColor } from "./things.js";

/** @import { Canvas, Scene, Soldier, Vec } from "./types" */
/** @typedef {Scene["events"][number] & {from?: Vec, age: number}} Effect from is where its cause stood, if that was in sight. */

/** By kind of event: the seconds that it lasts, and how to draw it when a share t of them has passed. */
const looks = /** @type {Record<number, {lasts: number, draw(g: Canvas, e: Effect, t: number, scene: Scene): void}>} */ ({
  [EventShot]: {
    lasts: 0.2,
    draw(g, { from, At, Subject, Key }, t) {
      sparks(g, At, Key, 5, 0.9 * t, "#ffe9b0");
      if (!from) return;
      const muzzle = toward(from, bearing(from, At), 1.2);
      line(g, muzzle, At, `${teamOf(Subject).color}77`, 0.26 * (1 - t));
      line(g, muzzle, At, "#fff", 0.06);
      glow(g, muzzle, 0.9 * (1 - t), "#ffe9b0", "cc");
    },
  },
  [EventHit]: { lasts: 0.3, draw: (g, { At, Key, Value }, t) => sparks(g, At, Key, 8, 0.6 + 1.2 * t, teamOf(Value).color) },
  [EventKill]: { lasts: 0.6, draw: (g, { At, Value }, t) => ring(g, At, 0.6 + 2.4 * Math.sqrt(t), teamOf(Value).color, 0.25 * (1 - t)) },
  [EventPickUp]: { lasts: 0.4, draw: (g, { At, Value }, t) => ring(g, At, 0.6 + 1.6 * t, crateColor(Value), 0.15) },
  [EventBlast]: {
    lasts: 0.6,
    draw(g, { At, Key }, t) {
      const radius = BlastRadius * t ** 0.3;
      glow(g, At, 1.4 * radius, "#ff9a3c", "ff");
      disc(g, At, 0.4 * radius * (1 - t), "#fff6dc");
      ring(g, At, radius, "#ffe9b0", 0.3 * (1 - t));
      sparks(g, At, Key, 22, 1.2 * radius, "#ffd23f");
    },
  },
});

/** @type {Effect[]} */
let effects = [];

export function forgetEffects() {
  effects = [];
}

/** @param {Canvas} g @param {Scene} scene @param {Soldier[]} visible */
export function drawEffects(g, scene, visible) {
  effects = effects.filter((e) => (e.age += scene.dt) < looks[e.Kind].lasts);
  for (const e of scene.events) {
    if (e.Phase === "cancelled") effects = effects.filter(({ Key }) => Key !== e.Key);
    if (e.Phase !== "predicted" || e.CaughtUp || !looks[e.Kind]) continue;
    effects.push({ ...e, from: visible.find(({ Owner }) => Owner === e.Subject)?.Pos, age: 0 });
  }
  g.save();
  g.globalCompositeOperation = "lighter";
  for (const e of effects) {
    const t = e.age / looks[e.Kind].lasts;
    g.globalAlpha = 1 - t;
    looks[e.Kind].draw(g, e, t, scene);
  }
  g.restore();
}

/** How fresh the newest hit is that passes a test, from 1 down to 0. @param {(hit: Effect) => boolean} test */
export function freshHit(test) {
  const hit = effects.findLast((e) => e.Kind === EventHit && test(e));
  return hit ? 1 - hit.age / looks[EventHit].lasts : 0;
}

/** @param {Canvas} g @param {Vec} at @param {number} seed @param {number} count @param {number} reach @param {string} color */
function sparks(g, at, seed, count, reach, color) {
  for (let i = 0; i < count; i++) {
    const [angle, length] = [(seed % 1000) + i * 2.4, reach * (0.75 + 0.25 * Math.sin(i * 5))];
    line(g, toward(at, angle, 0.7 * length), toward(at, angle, length), color, 0.08);
  }
}
