// Small strokes that the other modules share.

/** @typedef {CanvasRenderingContext2D} Canvas */

export const turn = 2 * Math.PI;

/** Returns a canvas that is not on the page. @param {number} width @param {number} height */
export const sheet = (width, height) => /** @type {Canvas} */ (Object.assign(document.createElement("canvas"), { width, height }).getContext("2d"));

/** @param {Canvas} g @param {number} x @param {number} y @param {number} radius @param {string | CanvasGradient} color */
export function disc(g, x, y, radius, color) {
  g.beginPath();
  g.arc(x, y, radius, 0, turn);
  g.fillStyle = color;
  g.fill();
}

/** @param {Canvas} g @param {number} x @param {number} y @param {number} radius @param {string} color @param {number} width */
export function ring(g, x, y, radius, color, width) {
  g.beginPath();
  g.arc(x, y, radius, 0, turn);
  stroke(g, color, width);
}

/** @param {Canvas} g @param {string} strokeStyle @param {number} lineWidth */
export function stroke(g, strokeStyle, lineWidth) {
  Object.assign(g, { strokeStyle, lineWidth }).stroke();
}

/** Fills the polygon x0, y0, x1, y1 and so on. @param {Canvas} g @param {string} color @param {number[]} corners */
export function shape(g, color, ...corners) {
  g.beginPath();
  for (let i = 0; i < corners.length; i += 2) g.lineTo(corners[i], corners[i + 1]);
  g.closePath();
  g.fillStyle = color;
  g.fill();
}

/** @type {Map<string, HTMLCanvasElement>} by colour */
const glows = new Map();

/** Adds soft light. @param {Canvas} g @param {number} x @param {number} y @param {number} radius @param {string} color as #rrggbb @param {number} strength */
export function glow(g, x, y, radius, color, strength) {
  let image = glows.get(color);
  if (!image) {
    const s = sheet(64, 64);
    const fade = s.createRadialGradient(32, 32, 0, 32, 32, 32);
    for (const [stop, alpha] of /** @type {const} */ ([[0, "ff"], [0.35, "66"], [1, "00"]])) fade.addColorStop(stop, color + alpha);
    disc(s, 32, 32, 32, fade);
    glows.set(color, (image = s.canvas));
  }
  g.save();
  Object.assign(g, { globalCompositeOperation: "lighter", globalAlpha: g.globalAlpha * strength });
  g.drawImage(image, x - radius, y - radius, 2 * radius, 2 * radius);
  g.restore();
}
