// The controls.

import { mark } from "./effects.js";
import { distance, kinds, ownHero } from "./rules.js";
import { figures } from "./units.js";

/** @typedef {import("./types").Vec} Vec */

export const help = "Click or hold: walk, or attack an enemy · Q or right click: blast where you point";
export const touchHelp = "Tap: walk, or attack an enemy · Blast: at the nearest enemy";
export const buttons = { a: "", b: "Blast" };

const repeat = 0.15; // seconds between the orders of a held button
let lastOrder = 0;

/** @param {import("./types").Controls} controls @param {import("./types").Scene} scene */
export function input(controls, scene) {
  const { pointer, b } = controls;
  const hero = ownHero(scene);
  if (!hero) return {};
  /** The enemy that is nearest to a place. @param {Vec} at */
  const nearest = (at) =>
    [...figures]
      .filter(([, { unit }]) => unit.Team !== hero.Team)
      .map(([id, { unit }]) => ({ id, at: unit.Walker.Pos, gap: distance(at, unit.Walker.Pos) - kinds[unit.Kind].size }))
      .sort((one, other) => one.gap - other.gap)
      .at(0);

  const Orders = [];
  const at = pointer && { X: pointer.x, Y: pointer.y };
  if (at && (pointer.pressed || (pointer.held && Math.abs(scene.time - lastOrder) > repeat))) {
    const enemy = nearest(at);
    const Target = enemy && enemy.gap < 0.8 ? enemy.id : 0;
    Orders.push({ Target, X: 8 * at.X, Y: 8 * at.Y });
    lastOrder = scene.time;
    if (pointer.pressed) mark(at, Target ? "#ff7a66" : "#b6ff9c"); // at once, while the order is on its way
  }
  if (b.pressed || controls.key("KeyQ").pressed) {
    const aim = at ?? nearest(hero.Walker.Pos)?.at ?? hero.Walker.Pos;
    Orders.push({ Blast: true, X: 8 * aim.X, Y: 8 * aim.Y });
  }
  return { Orders };
}
