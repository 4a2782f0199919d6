// The shooter's front end. docs/guides/browser.md explains what it exports.

import { player } from "./controls.js";
import { drawEffects, forgetEffects, freshHit } from "./effects.js";
import { drawFloor, drawShadows, drawWalls } from "./field.js";
import { forgetNews } from "./hud.js";
import { line, ring, toward } from "./paint.js";
import { drawRewinds, forgetRewinds } from "./rewinds.js";
import { Height, soldierOf, visibleSoldiers, Width } from "./rules.js";
import { drawCrate, drawGrenade, drawSoldier } from "./things.js";

export { buttons, help, input, touchHelp } from "./controls.js";
export { hud } from "./hud.js";

/** @import { Canvas, Scene, Vec } from "./types" */

const span = 42; // of the world, along the screen's longer side

export function start() {
  Object.assign(player, { crosshair: null, nextShot: 0 });
  forgetEffects();
  forgetNews();
  forgetRewinds();
}

/** Follows the player. Anyone else sees the whole map. @param {Scene} scene */
export function camera(scene) {
  const me = soldierOf(scene, scene.seat);
  if (!me) return { width: Width, height: Height };
  const unit = span / Math.max(scene.screen.width, scene.screen.height);
  const [width, height] = [scene.screen.width * unit, scene.screen.height * unit];
  const x = Math.max(0, Math.min(me.Pos.X - width / 2, Width - width));
  const y = Math.max(0, Math.min(me.Pos.Y - height / 2, Height - height));
  return { x, y, width, height };
}

/** @param {Canvas} g @param {Scene} scene */
export function draw(g, scene) {
  const { state, seat } = scene;
  const [me, visible] = [soldierOf(scene, seat), visibleSoldiers(scene)];
  drawFloor(g, scene);
  for (const crate of state.Crates.values()) drawCrate(g, scene, crate);
  if (me) drawShadows(g, scene, me.Pos);
  drawWalls(g, scene);
  for (const grenade of state.Grenades.values()) drawGrenade(g, grenade);
  for (const soldier of visible) drawSoldier(g, scene, soldier);
  drawEffects(g, scene, visible);
  drawRewinds(g, scene);
  if (me?.Health && player.crosshair) drawCrosshair(g, player.crosshair, freshHit((hit) => hit.Subject === seat));
}

/** The hit marker comes from a predicted event, so it shows at once. @param {Canvas} g @param {Vec} at @param {number} hit */
function drawCrosshair(g, at, hit) {
  ring(g, at, 0.3, "#ffffffcc", 0.06);
  for (let angle = Math.PI / 4; hit > 0 && angle < 2 * Math.PI; angle += Math.PI / 2) {
    line(g, toward(at, angle, 0.5), toward(at, angle, 0.5 + 0.5 * hit), "#fff", 0.12);
  }
}

/** @param {number} seat @param {Scene} scene */
export const name = (seat, { state }) => state.Players[seat].Name;

export const corrupt = () => "Players[0].Kills";
