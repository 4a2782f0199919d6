// The scores above the field, and below it the dash's charge and the news of kills.

import { EventKill } from "./effects.js";

/** @typedef {import("./types").Scene} Scene */
/** @typedef {CanvasRenderingContext2D} Canvas */

/** The height in pixels of the bands above and below the field. */
export const band = 34;

const [RechargeTicks, TickRate] = [60, 30];
const newsLasts = 3; // seconds
const chip = 112; // pixels for one ship's score
const grey = "#939cc0";

/** @type {{by: number, of: number, age: number} | null} */
let news = null;

export function forgetNews() {
  news = null;
}

/** @param {Canvas} g @param {Scene} scene */
export function hud(g, scene) {
  const { state, seat, screen, color } = scene;
  const [middle, bottom] = [screen.width / 2, screen.height - band / 2];
  g.textBaseline = "middle";
  drawScores(g, scene);
  drawNews(g, scene, screen.width < 600 ? band + 12 : bottom);

  const me = seat === null ? null : state.Ships[seat];
  if (me?.Respawn) say(g, `Respawn in ${(me.Respawn / TickRate).toFixed(1)}`, middle, screen.height * 0.7, "#fff", "center", 22);
  if (!me?.Health) return;
  say(g, "DASH", middle, bottom - 5, me.Recharge === 0 ? color(me.Owner) : grey, "center", 9);
  g.fillRect(middle - 32, bottom + 3, 64 * (1 - me.Recharge / RechargeTicks), 3);
  g.fillStyle = "#ffffff22";
  g.fillRect(middle - 32, bottom + 3, 64, 3);
}

/** Shows as many leaders as fit, and always the player. @param {Canvas} g @param {Scene} scene */
function drawScores(g, { state, seat, screen, color }) {
  const ranked = state.Ships.filter((ship) => ship.Owner !== 255).sort((a, b) => b.Score - a.Score);
  const shown = ranked.slice(0, Math.floor(screen.width / chip));
  const me = ranked.find((ship) => ship.Owner === seat);
  if (me && !shown.includes(me)) shown.splice(-1, 1, me);

  shown.forEach(({ Owner, Score }, i) => {
    const left = screen.width / 2 + (i - shown.length / 2) * chip + 3;
    g.beginPath();
    g.roundRect(left, 7, chip - 6, 22, 11);
    Object.assign(g, { fillStyle: "#0f1324dd", strokeStyle: Owner === seat ? color(Owner) : "#232a4a", lineWidth: 1 }).fill();
    g.stroke();
    say(g, state.Names[Owner].slice(0, 9), left + 11, 18.5, color(Owner), "left");
    say(g, String(Score), left + chip - 17, 18.5, "#fff", "right");
  });
}

/** A kill is announced only once it is confirmed, since a rollback could not take that back. @param {Canvas} g @param {Scene} scene @param {number} y */
function drawNews(g, { state, events, screen, color, dt }, y) {
  const kill = events.findLast((e) => e.Kind === EventKill && e.Phase === "confirmed");
  if (kill) news = { by: kill.Value, of: kill.Subject, age: 0 };
  if (!news || (news.age += dt) > newsLasts) return;

  g.globalAlpha = Math.min(1, newsLasts - news.age);
  let x = screen.width - 20;
  for (const [words, tint] of [[state.Names[news.of], color(news.of)], [" downed ", grey], [state.Names[news.by], color(news.by)]]) {
    x -= say(g, words.slice(0, 16), x, y, tint, "right");
  }
  g.globalAlpha = 1;
}

/**
 * Writes text with a dark edge, since it may lie over the field, and returns its width.
 * @param {Canvas} g @param {string} text @param {number} x @param {number} y @param {string} fillStyle @param {CanvasTextAlign} textAlign
 */
function say(g, text, x, y, fillStyle, textAlign, size = 12) {
  Object.assign(g, { fillStyle, textAlign, font: `600 ${size}px Inter, system-ui, sans-serif`, strokeStyle: "#0a0f24", lineWidth: 4, lineJoin: "round" });
  g.strokeText(text, x, y);
  g.fillText(text, x, y);
  return g.measureText(text).width;
}
