// The floor, the walls, and the shadows that hide what is behind them.

import { bearing, glow, ring, toward } from "./paint.js";
import { Height, Sight, teams, Width } from "./rules.js";

/** @import { Canvas, Scene, Vec } from "./types" */

const tile = 4;
const dark = "#070a14";

/** @param {Canvas} g @param {Scene} scene */
export function drawFloor(g, { state }) {
  Object.assign(g, { fillStyle: "#252c3b" }).fillRect(0, 0, Width, Height);
  for (let x = 0; x < Width; x += tile) {
    for (let y = 0; y < Height; y += tile) {
      g.fillStyle = `hsl(219 22% ${26 + 1.3 * Math.sin(x * 12.9 + y * y * 7.3)}%)`;
      g.fillRect(x + 0.04, y + 0.04, tile - 0.08, tile - 0.08);
    }
  }
  ring(g, { X: Width / 2, Y: Height / 2 }, 6.5, "#ffd76a2a", 0.3);
  state.Field.Starts.forEach((starts, team) => {
    glow(g, { X: team ? Width - 7 : 7, Y: Height / 2 }, 13, teams[team].color, "38");
    for (const start of starts) ring(g, start, 0.8, `${teams[team].color}55`, 0.08);
  });
}

/** Darkens what an eye cannot see. Teammates may still see enemies there. @param {Canvas} g @param {Scene} scene @param {Vec} eye */
export function drawShadows(g, { state }, eye) {
  g.beginPath();
  for (const [lo, hi] of state.Field.Boxes) {
    const corners = [lo, { X: hi.X, Y: lo.Y }, hi, { X: lo.X, Y: hi.Y }];
    corners.forEach((a, i) => {
      const b = corners[(i + 1) % corners.length];
      const facesEye = (b.X - a.X) * (eye.Y - a.Y) < (b.Y - a.Y) * (eye.X - a.X);
      if (facesEye) return;
      const middle = { X: (a.X + b.X) / 2, Y: (a.Y + b.Y) / 2 };
      g.moveTo(a.X, a.Y);
      for (const { X, Y } of [b, ...[b, middle, a].map((p) => toward(p, bearing(eye, p), Width))]) g.lineTo(X, Y);
      g.closePath();
    });
  }
  Object.assign(g, { fillStyle: `${dark}90` }).fill();

  const dusk = g.createRadialGradient(eye.X, eye.Y, 0, eye.X, eye.Y, Sight);
  dusk.addColorStop(0, "#cfe2ff14");
  dusk.addColorStop(0.5, `${dark}00`);
  dusk.addColorStop(1, `${dark}66`);
  Object.assign(g, { fillStyle: dusk }).fillRect(0, 0, Width, Height);
}

/** Draws the walls in layers, so that boxes which touch look like one. @param {Canvas} g @param {Scene} scene */
export function drawWalls(g, { state }) {
  /** @param {string} fillStyle @param {number} grow @param {number} lift */
  const layer = (fillStyle, grow, lift) => {
    g.beginPath();
    for (const [lo, hi] of state.Field.Boxes) g.rect(lo.X - grow, lo.Y - grow + lift, hi.X - lo.X + 2 * grow, hi.Y - lo.Y + 2 * grow);
    Object.assign(g, { fillStyle }).fill();
  };
  layer("#00000038", 0.22, -0.15);
  layer("#28314a", 0.05, 0);
  layer("#8496c2", 0.05, 0.35);
  layer("#4a5780", 0, 0.32);
}
