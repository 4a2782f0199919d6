// The score, the small map and the skill's button.

import { fog } from "./fog.js";
import { disc, glow, ring, stroke, turn } from "./paint.js";
import { blastRecharge, height, Hero, ownHero, teams, tickRate, Tower, width } from "./rules.js";
import { figures } from "./units.js";

/** @typedef {CanvasRenderingContext2D} Canvas */
/** @typedef {import("./types").Scene} Scene */

/** @param {Canvas} g @param {Scene} scene @param {HTMLCanvasElement} chart the terrain, small @param {{x: number, y: number, width: number, height: number}} view */
export function drawHud(g, scene, chart, view) {
  const { state, screen, tick } = scene;
  const [middle, seconds] = [screen.width / 2, Math.floor(tick / tickRate)];
  panel(g, middle - 92, 10, 184, 34);
  write(g, `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`, middle, 28, 13, "#c8d2e0");
  teams.forEach(({ color }, team) => write(g, String(state.Kills[team]), middle + (team ? 58 : -58), 28, 20, color));

  const hero = ownHero(scene);
  if (!hero) return;
  drawMap(g, scene, chart, view);
  if (hero.Health <= 0) {
    g.fillStyle = "#0a0c1466";
    g.fillRect(0, 0, screen.width, screen.height);
    panel(g, middle - 80, 60, 160, 38);
    return write(g, `Back in ${Math.max(1, Math.ceil((hero.Returns - tick) / tickRate))} s`, middle, 80, 17, "#fff");
  }
  const [y, wait] = [screen.height - 40, Math.min(1, Math.max(0, (hero.BlastReady - tick) / blastRecharge))];
  disc(g, middle, y, 27, "#0b111ddd");
  if (wait === 0) glow(g, middle, y, 34, "#ffb24d", 0.7);
  ring(g, middle, y, 24, "#ffffff22", 3);
  g.beginPath();
  g.arc(middle, y, 24, -turn / 4, turn * (0.75 - wait));
  stroke(g, wait ? "#a8844f" : "#ffd98a", 3);
  write(g, wait ? String(Math.ceil((wait * blastRecharge) / tickRate)) : "Q", middle, y + 1, 19, "#fff");
}

/** @param {Canvas} g @param {Scene} scene @param {HTMLCanvasElement} chart @param {{x: number, y: number, width: number, height: number}} view */
function drawMap(g, { screen, seat }, chart, view) {
  const scale = Math.min(1.8, (0.3 * screen.width) / width);
  panel(g, 8, screen.height - height * scale - 16, width * scale + 8, height * scale + 8);
  g.save();
  g.translate(12, screen.height - 12);
  g.scale(scale, -scale);
  for (const image of [chart, fog]) g.drawImage(image, 0, 0, width, height);
  for (const { unit, x, y } of figures.values()) {
    g.fillStyle = teams[unit.Team].color;
    if (unit.Kind >= Tower) g.fillRect(x - 1.4, y - 1.4, 2.8, 2.8);
    else disc(g, x, y, unit.Kind === Hero ? 1.8 : 0.7, unit.Owner === seat ? "#ffe28a" : teams[unit.Team].color);
    if (unit.Kind === Hero) stroke(g, "#fff", 0.5);
  }
  g.beginPath();
  g.rect(Math.max(view.x, 0), Math.max(view.y, 0), Math.min(view.width, width), Math.min(view.height, height));
  stroke(g, "#ffffff88", 1 / scale);
  g.restore();
}

/** @param {Canvas} g @param {number} x @param {number} y @param {number} wide @param {number} high */
function panel(g, x, y, wide, high) {
  g.beginPath();
  g.roundRect(x, y, wide, high, 7);
  g.fillStyle = "#0b111ddd";
  g.fill();
  stroke(g, "#ffffff22", 1);
}

/** @param {Canvas} g @param {string} text @param {number} x @param {number} y @param {number} size @param {string} fillStyle */
function write(g, text, x, y, size, fillStyle) {
  Object.assign(g, { font: `700 ${size}px Inter, system-ui, sans-serif`, textAlign: "center", textBaseline: "middle", fillStyle }).fillText(text, x, y);
}
