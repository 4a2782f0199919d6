// Heroes, minions and buildings.

import { disc, glow, ring, shape, stroke, turn } from "./paint.js";
import { blastWindUp, Core, Hero, kinds, Minion, teams, Tower } from "./rules.js";

/** @typedef {CanvasRenderingContext2D} Canvas */
/** @typedef {import("./types").Scene} Scene */
/** @typedef {import("./types").Unit} Unit */

/**
 * What the drawing remembers of a unit. Its times are the scene's.
 * @typedef {{unit: Unit, facing: number, stride: number, opacity: number, health: number, struck: number, hurt: number, x: number, y: number}} Figure
 */

/** @type {Map<number, Figure>} by ID */
export const figures = new Map();

/** Moves the figures to where the visible units are. One that the fog takes fades out. @param {[number, Unit][]} visible @param {number} dt */
export function follow(visible, dt) {
  const first = figures.size === 0;
  const ids = new Set(visible.map(([id]) => id));
  for (const [id, figure] of figures) {
    figure.opacity = Math.min(1, figure.opacity + (ids.has(id) ? 5 : -5) * (dt || 1));
    if (figure.opacity <= 0) figures.delete(id);
  }
  for (const [id, unit] of visible) {
    const { X: x, Y: y } = unit.Walker.Pos;
    const figure = figures.get(id) ?? { unit, x, y, facing: unit.Team * Math.PI, stride: id, opacity: first ? 1 : 0.1, health: unit.Health, struck: -9, hurt: -9 };
    const step = Math.hypot(x - figure.x, y - figure.y);
    if (step > dt) {
      const wanted = Math.atan2(y - figure.y, x - figure.x) - figure.facing;
      figure.facing += Math.atan2(Math.sin(wanted), Math.cos(wanted)) * (1 - Math.exp(-14 * dt));
    }
    const health = Math.max(unit.Health, figure.health - 0.5 * kinds[unit.Kind].health * dt);
    figures.set(id, Object.assign(figure, { unit, x, y, health, stride: figure.stride + 2.6 * step }));
  }
}

/** @param {Canvas} g @param {Figure} figure @param {Scene} scene */
export function drawFigure(g, figure, scene) {
  const { unit } = figure;
  g.save();
  g.translate(figure.x, figure.y);
  g.globalAlpha = figure.opacity;
  if (unit.Kind >= Tower) drawBuilding(g, unit, scene);
  else drawFighter(g, figure, scene);
  if (scene.time - figure.hurt < 0.12 && scene.time > figure.hurt) glow(g, 0, 0, 2 * kinds[unit.Kind].size, "#ffffff", 0.7);
  g.restore();
}

/** @param {Canvas} g @param {Figure} figure @param {Scene} scene */
function drawFighter(g, { unit, facing, stride, struck }, { time, tick, seat }) {
  const { color, light, dark } = teams[unit.Team];
  const [sway, swing] = [Math.sin(stride), Math.max(0, 1 - (time - struck) * 5)];
  disc(g, 0.15, -0.2, unit.Kind === Hero ? 0.9 : 0.56, "#04120c55");
  if (unit.Kind === Hero) ring(g, 0, 0, 1.15, unit.Owner === seat ? "#ffe28a" : `${color}99`, unit.Owner === seat ? 0.13 : 0.07);
  g.rotate(facing);
  for (const side of [-1, 1]) disc(g, 0.3 * side * sway, 0.24 * side, 0.18, "#20222c");
  if (unit.Kind === Minion) {
    shape(g, "#e9eef5", 0.1 + swing / 2, -0.52, 0.9 + swing / 2, -0.4, 0.1 + swing / 2, -0.36);
    disc(g, 0, 0, 0.46, dark);
    disc(g, 0.04, 0, 0.36, color);
    disc(g, 0.12, 0, 0.19, light);
    g.beginPath();
    g.arc(0.05, 0, 0.53, 0.35, 1.45);
    return stroke(g, "#c9d2dd", 0.16);
  }
  const charge = unit.BlastLands ? Math.min(1, Math.max(0, 1 - (unit.BlastLands - tick) / blastWindUp)) : 0;
  shape(g, dark, 0.1, 0.62, -1.05, 0.6 + sway / 7, -0.85, 0.2, -1.25, sway / 6, -0.85, -0.2, -1.05, -0.6 + sway / 7, 0.1, -0.62);
  const tip = 1.05 + 0.45 * swing;
  shape(g, "#5b3d22", -0.35, -0.74, tip, -0.56, tip, -0.44, -0.35, -0.62);
  for (const side of [-1, 1]) disc(g, 0, 0.45 * side, 0.33, "#e7c76b");
  disc(g, 0, 0, 0.54, dark);
  disc(g, 0.03, 0, 0.46, color);
  shape(g, light, 0.5, 0, 0.05, 0.24, -0.45, 0, 0.05, -0.24);
  glow(g, tip, -0.5, 0.8 + 2 * charge, charge ? "#ffd070" : color, 0.9);
  disc(g, tip, -0.5, 0.17 + 0.25 * charge, "#fff");
}

/** @param {Canvas} g @param {Unit} unit @param {Scene} scene */
function drawBuilding(g, unit, { time }) {
  const { color, light, dark } = teams[unit.Team];
  const size = kinds[unit.Kind].size;
  g.scale(size, size);
  /** @param {number} radius @param {number} lift @param {string} stone */
  const storey = (radius, lift, stone) =>
    shape(g, stone, ...Array.from({ length: 8 }, (_, i) => [radius * Math.cos(((i + 0.5) * turn) / 8), lift + radius * Math.sin(((i + 0.5) * turn) / 8)]).flat());
  disc(g, 0.35, -0.3, 1.35, "#04120c55");
  storey(1.25, -0.1, "#333c48");
  storey(1.2, 0.05, "#77838f");
  const top = unit.Kind === Core ? 0.2 : 1.1;
  for (let lift = 0.1; lift < top; lift += 0.2) storey(0.82, lift, lift > 0.6 && lift < 0.8 ? color : "#4b5663");
  storey(0.95, top, "#a9b3bd");
  storey(0.68, top, dark);
  const [y, spin] = [top + 0.6 + 0.08 * Math.sin(2 * time), 0.3 * Math.sin(time)];
  glow(g, 0, y, 2.1, color, 0.75);
  shape(g, color, 0, y + 0.8, 0.45, y, 0, y - 0.6, -0.45, y);
  shape(g, light, 0, y + 0.8, spin, y - 0.08, 0, y - 0.6, -0.45, y);
}

/** Draws a figure's health, and a hero's name. @param {Canvas} g @param {Figure} figure @param {Scene} scene */
export function drawLabel(g, { unit, x, y, health, opacity }, { state, seat, pixel, text }) {
  const full = kinds[unit.Kind].health;
  if (unit.Kind !== Hero && unit.Health >= full) return;
  const [wide, thick, lift] = [[2.4, 5, 1.5], [1.1, 3, 0.8], [2.8, 5, 3], [4.4, 6, 3.8]][unit.Kind];
  const own = unit.Owner === seat;
  g.globalAlpha = opacity;
  g.fillStyle = "#05080ecc";
  g.fillRect(x - wide / 2 - pixel, y + lift - pixel, wide + 2 * pixel, (thick + 2) * pixel);
  for (const [amount, color] of /** @type {const} */ ([[health, "#fff3d0"], [unit.Health, own ? "#7be36a" : teams[unit.Team].color]])) {
    g.fillStyle = color;
    g.fillRect(x - wide / 2, y + lift, (wide * Math.min(amount, full)) / full, thick * pixel);
  }
  if (unit.Kind === Hero) {
    const name = own ? "You" : state.Names[unit.Owner].slice(0, 16);
    text(unit.Bot ? (name ? `${name} (bot)` : "Bot") : name, x, y + lift + 14 * pixel, { size: 11, color: own ? "#ffe28a" : teams[unit.Team].light });
  }
  g.globalAlpha = 1;
}
