// Fog of war. Only StateSync keeps hidden units from a client. In the other modes it has them all,
// and the fog is a matter of what is drawn.

import { sheet, turn } from "./paint.js";
import { distance, height, sight, tile, Tower, width } from "./rules.js";

/** @typedef {import("./types").Scene} Scene */
/** @typedef {import("./types").Vec} Vec */

const detail = 2; // pixels a unit: so few that the edges come out soft
const rays = 56;
const [latest, shown] = [0, 1].map(() => sheet(width * detail, height * detail));

/** The dark over the whole field. */
export const fog = shown.canvas;

/** How far a ray goes before it meets the forest. @param {boolean[][]} forest @param {Vec} from @param {number} angle */
function reach(forest, from, angle) {
  const [dx, dy] = [Math.cos(angle), Math.sin(angle)];
  let [x, y, gone] = [Math.floor(from.X / tile), Math.floor(from.Y / tile), 0];
  while (gone < sight && forest[y]?.[x] === false) {
    const acrossX = dx === 0 ? Infinity : ((x + Number(dx > 0)) * tile - from.X) / dx;
    const acrossY = dy === 0 ? Infinity : ((y + Number(dy > 0)) * tile - from.Y) / dy;
    if (acrossX < acrossY) x += Math.sign(dx);
    else y += Math.sign(dy);
    gone = Math.min(acrossX, acrossY);
  }
  return Math.min(gone, sight);
}

/** Brings the fog up to date, and returns the living units that the player may see. @param {Scene} scene */
export function look({ state, seat, dt }) {
  const living = [...state.Units].filter(([, unit]) => unit.Health > 0);
  if (seat === null) {
    shown.reset();
    return living;
  }
  const forest = state.Field.Forest;
  const eyes = living.filter(([, unit]) => unit.Team === seat % 2).map(([, unit]) => unit.Walker.Pos);
  latest.reset();
  latest.scale(detail, detail);
  latest.fillStyle = "#080d249c";
  latest.fillRect(0, 0, width, height);
  latest.globalCompositeOperation = "destination-out";
  for (const eye of eyes) {
    latest.beginPath();
    for (let i = 0; i < rays; i++) {
      const angle = (i * turn) / rays;
      const far = reach(forest, eye, angle) + 1.5; // the first trees are lit too
      latest.lineTo(eye.X + far * Math.cos(angle), eye.Y + far * Math.sin(angle));
    }
    const light = latest.createRadialGradient(eye.X, eye.Y, sight - 2.5, eye.X, eye.Y, sight + 1);
    light.addColorStop(0, "#000");
    light.addColorStop(1, "#0000");
    latest.fillStyle = light;
    latest.fill();
  }
  // Mix it into the last frame's, so that shadows do not flicker.
  shown.globalAlpha = dt > 0 ? Math.max(0.25, 1 - Math.exp(-14 * dt)) : 1;
  shown.globalCompositeOperation = "destination-out";
  shown.fillRect(0, 0, fog.width, fog.height);
  shown.globalCompositeOperation = "lighter";
  shown.drawImage(latest.canvas, 0, 0);

  /** @param {Vec} p */
  const sees = (p) => eyes.some((eye) => distance(eye, p) <= sight && distance(eye, p) <= reach(forest, eye, Math.atan2(p.Y - eye.Y, p.X - eye.X)));
  return living.filter(([, unit]) => unit.Team === seat % 2 || unit.Kind >= Tower || sees(unit.Walker.Pos));
}
