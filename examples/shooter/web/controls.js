// Turns the controls into the shooter's input.

import { bearing, toward } from "./paint.js";
import { distance, open, ReloadTicks, soldierOf, teamOf, TickRate, visibleSoldiers } from "./rules.js";

/** @import { Controls, Scene, Soldier, Vec } from "./types" */

export const help = "WASD or arrows: run · Mouse: aim · Click or Space: fire · Right click or Shift: grenade · R: show rewinds · Q: scores";
export const touchHelp = "Drag to run · The rifle aims itself · Tap Fire or Grenade";
export const buttons = { a: "Fire", b: "Grenade" };

const fullStick = 7;
const aimAhead = 10; // how far away the crosshair is, without a mouse
// Each shot is a press of its own. A held button repeats it a little slower than the rifle reloads,
// so that one which lands a tick late does not make the rifle refuse the next.
const repeat = (ReloadTicks + 1.5) / TickRate;

/** What the player has chosen, for the drawing. */
export const player = { crosshair: /** @type {Vec | null} */ (null), face: 0, nextShot: 0, rewinds: false, scores: false };

/** @param {Controls} controls @param {Scene} scene */
export function input(controls, scene) {
  const { move, a, b } = controls;
  player.rewinds = player.rewinds !== controls.key("KeyR").pressed;
  player.scores = controls.key("KeyQ").held;
  const me = soldierOf(scene, scene.seat);
  if (!me) return {};

  const At = (player.crosshair = crosshair(controls, scene, me));
  player.face = bearing(me.Pos, At);
  const fires = a.held && scene.time >= player.nextShot;
  if (fires) player.nextShot = scene.time + repeat;
  return {
    X: move.x * fullStick,
    Y: move.y * fullStick,
    Face: Math.round((player.face / Math.PI) * 128) & 255,
    Fire: fires ? { Pulled: true, At } : {},
    Throw: b.pressed ? { Pulled: true, At } : {},
  };
}

/** Aims by the right stick, the mouse, the nearest enemy, or the way of running. @param {Controls} controls @param {Scene} scene @param {Soldier} me */
function crosshair({ aim, pointer, move }, scene, me) {
  if (aim.x || aim.y) return toward(me.Pos, Math.atan2(aim.y, aim.x), aimAhead);
  if (pointer) return { X: pointer.x, Y: pointer.y };
  const [enemy] = visibleSoldiers(scene)
    .filter(({ Owner, Health, Pos }) => Health > 0 && teamOf(Owner) !== teamOf(me.Owner) && open(scene, me.Pos, Pos))
    .sort((a, b) => distance(a.Pos, me.Pos) - distance(b.Pos, me.Pos));
  return enemy?.Pos ?? toward(me.Pos, move.x || move.y ? Math.atan2(move.y, move.x) : player.face, aimAhead);
}
