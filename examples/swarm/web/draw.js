// The swarm in a browser. Numbers that come from the rules are named as they are in Go.

import { clearFog, drawFog } from "./fog.js";

/** @typedef {{X: number, Y: number}} Vec */
/** @typedef {{Owner: number, Health: number, Goal: Vec, Heading: number, Pos: Vec}} Unit */
/** @typedef {{Units: Map<number, Unit>, Kills: number[], Terrain: number[][], Bases: Vec[]}} State */
/** @typedef {import("../../../internal/tools/page/static/instep").Scene<State>} Scene */

export const help = "Drag: select units · Click: send them there (with none selected, the whole army)";

const [TileSize, Marsh, MaxSelection, EventFall] = [8, 1, 32, 1];
const rippleLasts = 0.6; // seconds

/** @type {Set<number>} IDs of units */
let selected = new Set();
/** @type {{from: Vec, to: Vec} | null} */
let drag = null;
/** @type {{at: Vec, color: string, size: number, age: number}[]} */
let ripples = [];

export function start() {
  [selected, drag, ripples] = [new Set(), null, []];
  clearFog();
}

/** @param {Scene} scene */
export const corrupt = ({ seat }) => `Kills[${seat}]`;

/** @param {Scene} scene */
export function camera({ state }) {
  const side = state.Terrain.length * TileSize;
  return { width: side, height: side };
}

/** @param {import("../../../internal/tools/page/static/instep").Controls} controls @param {Scene} scene */
export function input({ pointer }, { state, seat, pixel }) {
  const at = pointer && { X: pointer.x, Y: pointer.y };
  if (!at || pointer.pressed) drag = at && { from: at, to: at };
  if (!at || !drag) return {};
  drag.to = at;
  if (!pointer.released) return {};

  const { from } = drag;
  drag = null;
  const army = [...state.Units].filter(([, unit]) => unit.Owner === seat);
  if (Math.hypot(at.X - from.X, at.Y - from.Y) > 8 * pixel) {
    const boxed = army.filter(([, { Pos }]) => (Pos.X - from.X) * (Pos.X - at.X) <= 0 && (Pos.Y - from.Y) * (Pos.Y - at.Y) <= 0);
    selected = new Set(boxed.map(([id]) => id));
    return {};
  }
  const all = army.map(([id]) => id);
  const chosen = all.filter((id) => selected.has(id));
  const units = chosen.length > 0 ? chosen : all;
  const Orders = [];
  while (units.length > 0) Orders.push({ Units: units.splice(0, MaxSelection), Goal: at });
  ripples.push({ at, color: "#fff", size: 22, age: 0 });
  return { Orders };
}

/** @param {CanvasRenderingContext2D} g @param {Scene} scene */
export function draw(g, { state, seat, events, dt, pixel, color }) {
  const side = state.Terrain.length * TileSize;
  g.fillStyle = "#16303a";
  g.fillRect(0, 0, side, side);
  g.beginPath();
  state.Terrain.forEach((row, y) => row.forEach((ground, x) => ground === Marsh && g.rect(x * TileSize, y * TileSize, TileSize, TileSize)));
  g.fillStyle = "#1c4560";
  g.fill();

  const eyes = seat === null ? null : [...state.Units.values()].filter((unit) => unit.Owner === seat).map((unit) => unit.Pos);
  const lit = drawFog(g, eyes, state.Terrain.length, TileSize, dt);

  // One path an army: thousands of separate fills would cost more than all the netcode.
  const armies = state.Bases.map(() => new Path2D());
  const chosen = new Path2D();
  for (const [id, { Owner, Pos, Heading, Health }] of state.Units) {
    if (!lit(Pos)) continue;
    const size = Math.max(0.7, 2 * pixel) * (0.6 + Health / 250);
    const [x, y] = [Math.cos(Heading) * size, Math.sin(Heading) * size];
    const path = selected.has(id) && Owner === seat ? chosen : armies[Owner];
    path.moveTo(Pos.X + 1.6 * x, Pos.Y + 1.6 * y);
    path.lineTo(Pos.X - x - y, Pos.Y - y + x);
    path.lineTo(Pos.X - x + y, Pos.Y - y - x);
  }
  state.Bases.forEach((base, army) => {
    g.fillStyle = `${color(army)}14`;
    ring(g, base, side / 14, `${color(army)}${army === seat ? "ff" : "44"}`);
    g.fill();
    g.fillStyle = color(army);
    g.fill(armies[army]);
  });
  g.fillStyle = g.strokeStyle = "#fff";
  g.fill(chosen);
  if (drag) g.strokeRect(drag.from.X, drag.from.Y, drag.to.X - drag.from.X, drag.to.Y - drag.from.Y);

  for (const e of events) if (e.Kind === EventFall && e.Phase === "predicted" && (e.Value === seat || lit(e.At))) ripples.push({ at: e.At, color: color(e.Value), size: 10, age: 0 });
  for (const { at, color, size, age } of (ripples = ripples.filter((r) => (r.age += dt) < rippleLasts))) {
    g.globalAlpha = 1 - age / rippleLasts;
    ring(g, at, (size * pixel * age) / rippleLasts, color);
  }
}

/** @param {CanvasRenderingContext2D} g @param {Scene} scene */
export function hud(g, { state, seat, color }) {
  g.font = "600 12px Inter, system-ui, sans-serif";
  state.Bases.forEach((_, army) => {
    g.fillStyle = color(army);
    g.fillText(`${army === seat ? "You" : `Army ${army}`}: ${state.Kills[army]} kills`, 14, 24 + army * 17);
  });
}

/** @param {CanvasRenderingContext2D} g @param {Vec} at @param {number} radius @param {string} color */
function ring(g, at, radius, color) {
  g.strokeStyle = color;
  g.beginPath();
  g.arc(at.X, at.Y, radius, 0, 2 * Math.PI);
  g.stroke();
}
