// The score, the news of kills, the map, and the player's health and grenades.

import { player } from "./controls.js";
import { freshHit } from "./effects.js";
import { disc } from "./paint.js";
import { EventKill, EventWin, FullHealth, Height, MaxGrenades, RespawnTicks, RoundKills, soldierOf, teamOf, teams, TickRate, visibleSoldiers, Width } from "./rules.js";

/** @import { Canvas, Scene } from "./types" */

const newsLasts = 4; // seconds
const margin = 12; // pixels
const [white, grey] = ["#f2f5ff", "#939cc0"];

/** @type {(Scene["events"][number] & {time: number})[]} */
let news = [];

export function forgetNews() {
  news = [];
}

/** @param {Canvas} g @param {Scene} scene */
export function hud(g, scene) {
  const { screen, seat } = scene;
  const me = soldierOf(scene, seat);
  g.textBaseline = "middle";
  const hurt = freshHit((hit) => hit.Value === seat);
  if (hurt > 0) Object.assign(g, { strokeStyle: `rgb(255 50 70 / ${0.5 * hurt})`, lineWidth: 10 }).strokeRect(0, 0, screen.width, screen.height);
  drawScore(g, scene);
  drawNews(g, scene);
  if (!me) return;

  drawMap(g, scene);
  if (player.rewinds) say(g, "Showing rewinds: shoot at an enemy", screen.width / 2, 62, "#6dff9c", "center", 11);
  if (player.scores || me.Health === 0) drawPlayers(g, scene);
  if (me.Health === 0) say(g, `Back in ${((RespawnTicks - me.Down) / TickRate).toFixed(1)}`, screen.width / 2, screen.height - 70, white, "center", 20);

  const y = screen.height - margin - 17;
  panel(g, margin, y - 17, 216, 34);
  say(g, String(me.Health), margin + 36, y, white, "right", 15);
  Object.assign(g, { fillStyle: "#ffffff22" }).fillRect(margin + 44, y - 4, FullHealth, 8);
  Object.assign(g, { fillStyle: me.Health > 40 ? "#6dff9c" : "#ff5c6a" }).fillRect(margin + 44, y - 4, me.Health, 8);
  for (let i = 0; i < MaxGrenades; i++) disc(g, { X: margin + 164 + 17 * i, Y: y }, 6, i < me.Grenades ? "#ffd23f" : "#ffffff22");
}

/** @param {Canvas} g @param {Scene} scene */
function drawScore(g, { state, screen }) {
  const middle = screen.width / 2;
  panel(g, middle - 84, margin, 168, 36);
  say(g, `to ${RoundKills}`, middle, margin + 18, grey, "center", 11);
  teams.forEach(({ color }, i) => say(g, String(state.Score[i]), middle + (i ? 50 : -50), margin + 19, color, "center", 22));
}

/** Kills and wins are announced only once they are confirmed. @param {Canvas} g @param {Scene} scene */
function drawNews(g, { state, events, screen, time }) {
  const fresh = events.filter((e) => e.Phase === "confirmed" && (e.Kind === EventKill || e.Kind === EventWin));
  news = [...news, ...fresh.map((e) => ({ ...e, time }))].filter((e) => time - e.time < newsLasts);
  const winner = news.find((e) => e.Kind === EventWin)?.Subject;
  if (winner !== undefined) say(g, `${teamOf(winner).name} wins the round`, screen.width / 2, screen.height / 5, teamOf(winner).color, "center", 28);

  const kills = news.filter((e) => e.Kind === EventKill).slice(-5);
  kills.forEach(({ Subject, Value }, i) => {
    const y = (screen.width < 600 ? 84 : 24) + 18 * i;
    let x = screen.width - margin;
    x -= say(g, state.Players[Value].Name.slice(0, 14), x, y, teamOf(Value).color, "right");
    x -= say(g, " downed ", x, y, grey, "right");
    say(g, state.Players[Subject].Name.slice(0, 14), x, y, teamOf(Subject).color, "right");
  });
}

/** @param {Canvas} g @param {Scene} scene */
function drawPlayers(g, { state, screen, seat }) {
  const ranked = state.Players.map((p, seat) => ({ ...p, seat })).filter((p) => p.Name).sort((a, b) => b.Kills - a.Kills);
  const columns = teams.map((team) => ranked.filter((p) => teamOf(p.seat) === team));
  const [left, top] = [screen.width / 2 - 170, screen.height / 4];
  panel(g, left, top, 340, 18 * Math.max(...columns.map((column) => column.length)) + 16);
  columns.forEach((column, side) =>
    column.forEach((p, i) => {
      const [x, y] = [left + 14 + 166 * side, top + 17 + 18 * i];
      say(g, p.Name.slice(0, 12), x, y, p.seat === seat ? white : teams[side].color, "left");
      say(g, `${p.Kills} / ${p.Deaths}`, x + 144, y, grey, "right");
    }),
  );
}

/** @param {Canvas} g @param {Scene} scene */
function drawMap(g, scene) {
  const { state, screen, seat } = scene;
  const scale = Math.min(1.5, screen.width / 4 / Width);
  g.save();
  g.transform(scale, 0, 0, -scale, screen.width - margin - Width * scale, screen.height - margin);
  Object.assign(g, { fillStyle: "#0b1020dd" }).fillRect(0, 0, Width, Height);
  g.fillStyle = "#4a5780";
  for (const [lo, hi] of state.Field.Boxes) g.fillRect(lo.X, lo.Y, hi.X - lo.X, hi.Y - lo.Y);
  for (const { Pos, Owner, Health } of visibleSoldiers(scene)) if (Health > 0) disc(g, Pos, 2, Owner === seat ? white : teamOf(Owner).color);
  g.restore();
}

/** @param {Canvas} g @param {number} x @param {number} y @param {number} width @param {number} height */
function panel(g, x, y, width, height) {
  g.beginPath();
  g.roundRect(x, y, width, height, 9);
  Object.assign(g, { fillStyle: "#0b1020dd" }).fill();
}

/**
 * Writes text with a dark edge, and returns its width.
 * @param {Canvas} g @param {string} text @param {number} x @param {number} y @param {string} fillStyle @param {CanvasTextAlign} textAlign
 */
function say(g, text, x, y, fillStyle, textAlign, size = 12) {
  Object.assign(g, { fillStyle, textAlign, font: `700 ${size}px Inter, system-ui, sans-serif`, strokeStyle: "#0b1020", lineWidth: 3, lineJoin: "round" });
  g.strokeText(text, x, y);
  g.fillText(text, x, y);
  return g.measureText(text).width;
}
