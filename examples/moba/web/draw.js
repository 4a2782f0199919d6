// The battle arena in a browser.

import { clearEffects, drawEffects, react } from "./effects.js";
import { fog, look } from "./fog.js";
import { drawHud } from "./hud.js";
import { disc, ring, sheet } from "./paint.js";
import { blastRadius, blastWindUp, distance, height, kinds, ownHero, teams, Tower, width } from "./rules.js";
import { paintTerrain } from "./terrain.js";
import { drawFigure, drawLabel, figures, follow } from "./units.js";

export { buttons, help, input, touchHelp } from "./orders.js";

/** @typedef {CanvasRenderingContext2D} Canvas */
/** @typedef {import("./types").Scene} Scene */

/** @type {HTMLCanvasElement | undefined} */
let terrain;
const chart = sheet(4 * width, 4 * height);
const focus = { X: 0, Y: 0 };
let view = { x: 0, y: 0, width, height };

/** @param {Scene} scene */
export function start(scene) {
  terrain ??= paintTerrain(scene.state.Field.Forest);
  Object.assign(chart, { imageSmoothingQuality: "high" }).drawImage(terrain, 0, 0, chart.canvas.width, chart.canvas.height);
  Object.assign(focus, ownHero(scene)?.Walker.Pos);
  figures.clear();
  clearEffects();
}

export const corrupt = () => "Kills[0]";

/** @param {number} seat @param {Scene} scene */
export const name = (seat, { state }) => state.Names[seat];

/** @param {Uint8Array} bytes */
export const result = (bytes) => `${teams[JSON.parse(new TextDecoder().decode(bytes)).winner].name} wins`;

/** A player's camera follows the hero, and a spectator's shows the whole field. @param {Scene} scene */
export function camera(scene) {
  const { screen, dt } = scene;
  const hero = ownHero(scene);
  if (!hero) return (view = { x: 0, y: 0, width, height });
  const ease = 1 - Math.exp(-6 * dt);
  focus.X += (hero.Walker.Pos.X - focus.X) * ease;
  focus.Y += (hero.Walker.Pos.Y - focus.Y) * ease;
  const scale = Math.max(Math.sqrt(screen.width * screen.height) / 42, screen.width / width, screen.height / height);
  const [wide, high] = [screen.width / scale, screen.height / scale];
  const [x, y] = [Math.min(focus.X - wide / 2, width - wide), Math.min(focus.Y - high / 2, height - high)];
  return (view = { x: Math.max(x, 0), y: Math.max(y, 0), width: wide, height: high });
}

/** @param {Canvas} g @param {Scene} scene */
export function draw(g, scene) {
  react(scene);
  follow(look(scene), scene.dt);
  const near = [...figures.values()].filter(({ x }) => x > view.x - 14 && x < view.x + view.width + 14).sort((a, b) => b.y - a.y);

  g.lineCap = "round";
  for (const image of [terrain ?? chart.canvas, fog]) g.drawImage(image, 0, 0, width, height);
  for (const { unit } of near) drawDanger(g, unit, scene);
  for (const figure of near) drawFigure(g, figure, scene);
  drawEffects(g, scene);
  for (const figure of near) drawLabel(g, figure, scene);
}

/** @param {Canvas} g @param {Scene} scene */
export const hud = (g, scene) => drawHud(g, scene, chart.canvas, view);

/** Marks the ground where a blast will land, and the reach of an enemy's tower that is near. @param {Canvas} g @param {import("./types").Unit} unit @param {Scene} scene */
function drawDanger(g, unit, scene) {
  const { color } = teams[unit.Team];
  if (unit.BlastLands) {
    const { X, Y } = unit.Aim;
    disc(g, X, Y, blastRadius, `${color}2a`);
    ring(g, X, Y, blastRadius, color, 0.1);
    disc(g, X, Y, blastRadius * Math.min(1, Math.max(0, 1 - (unit.BlastLands - scene.tick) / blastWindUp)), `${color}55`);
  }
  const hero = ownHero(scene);
  const reach = kinds[unit.Kind].reach + 0.6;
  if (hero && unit.Kind >= Tower && unit.Team !== hero.Team && distance(hero.Walker.Pos, unit.Walker.Pos) < reach + 4) {
    g.setLineDash([0.5, 0.5]);
    ring(g, unit.Walker.Pos.X, unit.Walker.Pos.Y, reach, `${color}aa`, 0.1);
    g.setLineDash([]);
  }
}
