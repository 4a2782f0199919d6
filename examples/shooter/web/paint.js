// Small helpers for the canvas.

/** @import { Canvas, Vec } from "./types" */

/** @param {Canvas} g @param {Vec} at @param {number} radius @param {string | CanvasGradient} fillStyle */
export function disc(g, { X, Y }, radius, fillStyle) {
  g.beginPath();
  g.arc(X, Y, radius, 0, 2 * Math.PI);
  Object.assign(g, { fillStyle }).fill();
}

/** Draws a share of a circle. @param {Canvas} g @param {Vec} at @param {number} radius @param {string} strokeStyle @param {number} lineWidth */
export function ring(g, { X, Y }, radius, strokeStyle, lineWidth, share = 1) {
  g.beginPath();
  g.arc(X, Y, radius, Math.PI / 2, Math.PI / 2 + 2 * Math.PI * share);
  Object.assign(g, { strokeStyle, lineWidth }).stroke();
}

/** @param {Canvas} g @param {Vec} from @param {Vec} to @param {string | CanvasGradient} strokeStyle @param {number} lineWidth */
export function line(g, from, to, strokeStyle, lineWidth) {
  g.beginPath();
  g.moveTo(from.X, from.Y);
  g.lineTo(to.X, to.Y);
  Object.assign(g, { strokeStyle, lineWidth, lineCap: "round" }).stroke();
}

/** @param {Canvas} g @param {Vec} at @param {number} radius @param {string} color as #rrggbb */
export function glow(g, at, radius, color, alpha = "66") {
  const light = g.createRadialGradient(at.X, at.Y, 0, at.X, at.Y, radius);
  light.addColorStop(0, color + alpha);
  light.addColorStop(1, `${color}00`);
  disc(g, at, radius, light);
}

/** The place at some distance from another. @param {Vec} from @param {number} angle @param {number} length */
export const toward = ({ X, Y }, angle, length) => ({ X: X + Math.cos(angle) * length, Y: Y + Math.sin(angle) * length });

/** @param {Vec} from @param {Vec} to */
export const bearing = (from, to) => Math.atan2(to.Y - from.Y, to.X - from.X);
