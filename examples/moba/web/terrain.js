// The ground and the forest, painted once.

import { disc, glow, ring, shape, sheet, stroke, turn } from "./paint.js";
import { height, teams, tile, width } from "./rules.js";

/** @typedef {CanvasRenderingContext2D} Canvas */

const detail = 24; // pixels a unit

/** @param {boolean[][]} forest by row and column */
export function paintTerrain(forest) {
  const g = sheet(width * detail, height * detail);
  g.scale(detail, detail);
  g.lineCap = g.lineJoin = "round";
  let seed = 7;
  /** The same for every player. @type {(lo: number, hi: number) => number} */
  const roll = (lo, hi) => lo + ((seed = (seed * 48271) % 2147483647) / 2147483647) * (hi - lo);

  g.fillStyle = "#3f7141";
  g.fillRect(0, 0, width, height);
  for (let i = 0; i < 900; i++) disc(g, roll(0, width), roll(0, height), roll(0.6, 2.6), i % 2 ? "#6a9a4a14" : "#24523a1c");
  for (let i = 0; i < 2600; i++) tuft(g, roll(0, width), roll(0, height), i);
  paintLanes(g, roll);
  paintRiver(g, roll);
  teams.forEach((team, i) => paintBase(g, i, team.color));

  /** @type {number[][]} */
  const trees = [];
  forest.forEach((row, y) => row.forEach((wooded, x) => wooded && trees.push([(x + 0.5) * tile, (y + 0.5) * tile])));
  g.fillStyle = "#12302a";
  for (const [x, y] of trees) g.fillRect(x - 0.85, y - 0.85, 1.7, 1.7);
  const crowns = Array.from({ length: 24 }, (_, i) => paintCrown(i ? roll(122, 165) : 42, roll(0, turn)));
  for (const [x, y] of trees.reverse()) {
    const size = roll(1.6, 2.15);
    g.drawImage(crowns[Math.floor(roll(0, crowns.length))], x + roll(-0.35, 0.35) - size, y + roll(-0.3, 0.35) - size, 2 * size, 2 * size);
  }
  return g.canvas;
}

/** @typedef {(lo: number, hi: number) => number} Roll */

/** @param {Canvas} g @param {number} x @param {number} y @param {number} kind */
function tuft(g, x, y, kind) {
  if (kind % 14 === 0) return disc(g, x, y, 0.09, kind % 28 ? "#f4e9a8" : "#e6b8e8");
  shape(g, kind % 2 ? "#7fb45a66" : "#27553766", x - 0.15, y, x - 0.2, y + 0.3, x, y + 0.1, x + 0.08, y + 0.4, x + 0.15, y);
}

/** @param {Canvas} g @param {Roll} roll */
function paintLanes(g, roll) {
  const bends = [[12, 0], [14, 4], [30, 19.5], [56, 23.5], [82, 19.5], [98, 4], [100, 0]];
  const lanes = [-1, 0, 1].map((side) => bends.map(([x, y]) => [x, height / 2 + side * y]));
  g.beginPath();
  for (const lane of lanes) lane.forEach(([x, y], i) => (i ? g.lineTo(x, y) : g.moveTo(x, y)));
  for (const [color, wide] of /** @type {const} */ ([["#6f7f4855", 6.4], ["#8b845388", 5.4], ["#9d8c5e", 4.4], ["#ab996888", 2.6]])) stroke(g, color, wide);
  for (let i = 0; i < 900; i++) {
    const [[x0, y0], [x1, y1]] = lanes[i % 3].slice(1 + (i % 4));
    const t = roll(0, 1);
    disc(g, x0 + t * (x1 - x0) + roll(-1, 1), y0 + t * (y1 - y0) + roll(-2.3, 2.3), roll(0.05, 0.22), i % 5 < 3 ? "#6e603f66" : "#cdbd8f66");
  }
}

/** @param {Canvas} g @param {Roll} roll */
function paintRiver(g, roll) {
  g.beginPath();
  for (let y = -2; y <= height + 2; y++) g.lineTo(width / 2 + 0.6 * Math.sin((y - 32) / 3.8), y);
  for (const [color, wide] of /** @type {const} */ ([["#b9ad7c99", 6.6], ["#5aa6a4", 5.6], ["#3c8ea3", 4.6], ["#317d9e", 2.8]])) stroke(g, color, wide);
  for (let i = 0; i < 110; i++) {
    g.beginPath();
    g.arc(width / 2 + roll(-1.9, 1.9), roll(0, height), roll(0.3, 0.6), 0.62 * turn, 0.88 * turn);
    stroke(g, "#d8f6ff44", 0.07);
  }
}

/** @param {Canvas} g @param {number} team @param {string} color */
function paintBase(g, team, color) {
  g.save();
  g.translate(team ? width : 0, 32);
  g.scale(team ? -1 : 1, 1);
  disc(g, 11, 0, 9.3, "#3a4652");
  disc(g, 11, 0, 9, "#66737f");
  for (let radius = 3; radius < 9; radius += 1.5) {
    ring(g, 11, 0, radius, "#4c5865", 0.08);
    g.beginPath();
    for (let i = 0, stones = radius * 4; i < stones; i++) {
      const [x, y] = [Math.cos((i * turn) / stones + radius), Math.sin((i * turn) / stones + radius)];
      g.moveTo(11 + x * radius, y * radius);
      g.lineTo(11 + x * (radius + 1.5), y * (radius + 1.5));
    }
    stroke(g, "#4c5865", 0.08);
  }
  ring(g, 11, 0, 8.6, `${color}aa`, 0.16);
  glow(g, 5, 0, 6.5, color, 0.4);
  disc(g, 5, 0, 2, "#2c3a4a");
  disc(g, 5, 0, 1.7, `${color}99`);
  shape(g, "#ffffffaa", 4.7, 1, 5.3, 1, 5.3, 0.3, 6, 0.3, 6, -0.3, 5.3, -0.3, 5.3, -1, 4.7, -1, 4.7, -0.3, 4, -0.3, 4, 0.3, 4.7, 0.3);
  g.restore();
}

/** Returns a tree with its shadow. @param {number} hue @param {number} start an angle */
function paintCrown(hue, start) {
  const g = sheet(4 * detail, 4 * detail);
  g.setTransform(1.4 * detail, 0, 0, 1.4 * detail, 2 * detail, 2 * detail);
  disc(g, 0.14, -0.2, 1.2, "#06181466");
  for (const [scale, light] of [[1, 18], [0.76, 25], [0.46, 33]]) {
    const [x, y] = [-0.25 * (1 - scale), 0.55 * (1 - scale)];
    g.beginPath();
    for (let i = 0; i < 6; i++) {
      const angle = start + scale + (i * turn) / 6;
      g.arc(x + Math.cos(angle) * scale * 0.6, y + Math.sin(angle) * scale * 0.6, scale * 0.48, angle - 1.5, angle + 1.5);
    }
    g.fillStyle = `hsl(${hue} 42% ${light}%)`;
    g.fill();
  }
  return g.canvas;
}
