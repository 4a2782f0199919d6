// The arena in a browser. Numbers that come from the rules are named as they are in Go.

import { drawEffects, forgetEffects, glow, react, shake, trail } from "./effects.js";
import { band, forgetNews } from "./hud.js";

export { hud } from "./hud.js";
export { buttons, help, input, touchHelp } from "./pilot.js";

/** @typedef {import("./types").Scene} Scene */
/** @typedef {import("./types").Ship} Ship */
/** @typedef {CanvasRenderingContext2D} Canvas */

const [Width, Height, FullHealth, WindUpTicks, ShieldTicks] = [64, 40, 100, 5, 45];
const gap = 6; // pixels around the field
const leastScale = 10; // pixels a unit: on a smaller screen the camera follows a ship
const turn = 2 * Math.PI;
const focus = { x: Width / 2, y: Height / 2 };

/** @param {Scene} scene */
export const corrupt = ({ seat }) => `Ships[${seat}].Score`;

/** @param {number} seat @param {Scene} scene */
export const name = (seat, { state }) => state.Names[seat];

/** @param {Uint8Array} result @param {Scene} scene */
export function result(result, { state }) {
  const { winner } = JSON.parse(new TextDecoder().decode(result));
  return `${state.Names[winner] || `Seat ${winner}`} wins`;
}

export function start() {
  forgetEffects();
  forgetNews();
}

/** @param {Scene} scene */
export function camera({ state, seat, screen, dt }) {
  const fit = Math.min((screen.width - 2 * gap) / Width, (screen.height - 2 * (band + gap)) / Height);
  const scale = Math.max(fit, seat === null ? 1 : leastScale);
  if (seat !== null) {
    const ease = 1 - Math.exp(-7 * dt);
    focus.x += (state.Ships[seat].Pos.X - focus.x) * ease;
    focus.y += (state.Ships[seat].Pos.Y - focus.y) * ease;
  }
  const [width, height] = [screen.width / scale, screen.height / scale];
  /** Where to start seeing along one axis. @param {number} centre @param {number} seen @param {number} field @param {number} margin */
  const start = (centre, seen, field, margin) =>
    seen >= field + 2 * margin ? (field - seen) / 2 : Math.max(-margin, Math.min(centre - seen / 2, field + margin - seen));
  return { x: start(focus.x, width, Width, gap / scale), y: start(focus.y, height, Height, (band + gap) / scale), width, height };
}

/** @param {Canvas} g @param {Scene} scene */
export function draw(g, scene) {
  const { state, color } = scene;
  const flying = state.Ships.filter((ship) => ship.Health > 0);
  react(scene);
  shake(g, scene);
  drawFloor(g, scene);

  g.globalCompositeOperation = "lighter";
  for (const ship of flying) glow(g, ship.Pos, 5.5, color(ship.Owner), 0.2);
  for (const ship of flying) trail(ship, scene);
  for (const shot of state.Shots.values()) drawShot(g, shot, color(shot.Owner));
  g.globalCompositeOperation = "source-over";
  for (const box of state.Obstacles) drawObstacle(g, box.Min, box.Max, scene.pixel);

  drawEffects(g, scene);
  for (const ship of flying) drawShip(g, ship, scene);
  for (const ship of flying) drawLabel(g, ship, scene);
}

/** @param {Canvas} g @param {Scene} scene */
function drawFloor(g, { pixel }) {
  g.fillStyle = "#0a0f24";
  g.fillRect(0, 0, Width, Height);
  for (const [step, style] of /** @type {const} */ ([[2, "#111936"], [8, "#19244c"]])) {
    g.fillStyle = style;
    for (let x = step; x < Width; x += step) g.fillRect(x - pixel / 2, 0, pixel, Height);
    for (let y = (Height / 2) % step || step; y < Height; y += step) g.fillRect(0, y - pixel / 2, Width, pixel);
  }
  g.beginPath();
  g.arc(Width / 2, Height / 2, 7, 0, turn);
  stroke(g, "#1d2a5a", 2 * pixel);
  g.beginPath();
  g.roundRect(-0.1, -0.1, Width + 0.2, Height + 0.2, 0.5);
  neon(g, "#4c7dff", pixel);
}

/** @param {Canvas} g @param {import("./types").Vec} min @param {import("./types").Vec} max @param {number} pixel */
function drawObstacle(g, min, max, pixel) {
  const [width, height, inset] = [max.X - min.X, max.Y - min.Y, 0.6];
  g.beginPath();
  g.roundRect(min.X, min.Y, width, height, 0.3);
  g.fillStyle = "#161a42";
  g.fill();
  neon(g, "#7b6cff", pixel);
  g.beginPath();
  g.roundRect(min.X + inset, min.Y + inset, width - 2 * inset, height - 2 * inset, 0.15);
  stroke(g, "#7b6cff44", pixel);
}

/** @param {Canvas} g @param {import("./types").Shot} shot @param {string} color */
function drawShot(g, { Pos, Vel }, color) {
  glow(g, Pos, 2, color, 0.6);
  g.lineCap = "round";
  for (const [length, width, style] of /** @type {const} */ ([[2.2, 0.2, `${color}55`], [1.1, 0.36, color], [0.6, 0.18, "#fff"]])) {
    g.beginPath();
    g.moveTo(Pos.X, Pos.Y);
    g.lineTo(Pos.X - Vel.X * length, Pos.Y - Vel.Y * length);
    stroke(g, style, width);
  }
}

const hull = new Path2D("M1.35 0 L0.1 0.5 L-0.75 1.05 L-1 0.85 L-0.55 0.3 L-0.75 0 L-0.55 -0.3 L-1 -0.85 L-0.75 -1.05 L0.1 -0.5 Z");
const wing = new Path2D("M1.35 0 L0.1 0.5 L-0.75 1.05 L-1 0.85 L-0.55 0.3 L-0.75 0 Z");
const canopy = new Path2D("M0.7 0 L0 0.2 L-0.25 0 L0 -0.2 Z");

/** @param {Canvas} g @param {Ship} ship @param {Scene} scene */
function drawShip(g, ship, { color, seat, time, pixel }) {
  const tint = ship.Away ? "#6a7190" : ship.Dash > 0 ? "#ffffff" : color(ship.Owner);
  /** @param {number} radius @param {number} [from] @param {number} [to] */
  const arc = (radius, from = 0, to = turn) => {
    g.beginPath();
    g.arc(0, 0, radius, from, to);
  };
  g.save();
  g.translate(ship.Pos.X, ship.Pos.Y);
  g.rotate(ship.Heading + (ship.Stun > 0 ? Math.sin(time * 40) * 0.2 : 0));
  g.lineJoin = g.lineCap = "round";

  if (ship.Owner === seat) {
    g.setLineDash([0.01, 0.9]);
    g.beginPath();
    g.moveTo(2.6, 0);
    g.lineTo(9, 0);
    stroke(g, `${tint}99`, 0.16);
    g.setLineDash([]);
  }
  if (ship.Shield > 0) {
    arc(1.75);
    g.globalAlpha = Math.min(1, (2 * ship.Shield) / ShieldTicks);
    g.fillStyle = `${tint}22`;
    g.fill();
    stroke(g, `${tint}aa`, pixel);
    g.globalAlpha = 1;
  }
  if (ship.WindUp > 0) {
    arc(1.2 + (2 * ship.WindUp) / WindUpTicks);
    stroke(g, "#fffc", 2 * pixel);
  }
  for (let i = 0; ship.Stun > 0 && i < 3; i++) {
    arc(1.7, time * 9 + (i * turn) / 3, time * 9 + (i * turn) / 3 + 0.9);
    stroke(g, "#ffe680", 2 * pixel);
  }

  glow(g, { X: -0.9, Y: 0 }, 0.9 + 2 * Math.hypot(ship.Vel.X, ship.Vel.Y), tint, 0.9);
  g.fillStyle = "#0a0f24";
  g.fill(hull);
  g.fillStyle = `${tint}77`;
  g.fill(hull);
  g.fill(wing);
  Object.assign(g, { strokeStyle: tint, lineWidth: 0.13, fillStyle: "#fff" });
  g.stroke(hull);
  g.fill(canopy);
  g.restore();
}

/** @param {Canvas} g @param {Ship} ship @param {Scene} scene */
function drawLabel(g, { Owner, Pos, Health, Away }, { state, seat, color, pixel, text }) {
  const mine = Owner === seat;
  const name = mine ? "YOU" : state.Names[Owner].slice(0, 16) + (Away ? " (away)" : "");
  text(name, Pos.X, Pos.Y + 1.8 + 11 * pixel, { size: mine ? 12 : 10, color: mine ? "#fff" : `${color(Owner)}dd` });
  g.fillStyle = "#ffffff26";
  g.fillRect(Pos.X - 1.1, Pos.Y + 1.8, 2.2, 2.5 * pixel);
  g.fillStyle = Health > FullHealth / 4 ? color(Owner) : "#ff4040";
  g.fillRect(Pos.X - 1.1, Pos.Y + 1.8, (2.2 * Health) / FullHealth, 2.5 * pixel);
}

/** Strokes the path with a halo, which costs far less than a shadow. @param {Canvas} g @param {string} color @param {number} pixel */
function neon(g, color, pixel) {
  stroke(g, `${color}12`, 13 * pixel);
  stroke(g, `${color}2c`, 6 * pixel);
  stroke(g, color, 1.5 * pixel);
}

/** @param {Canvas} g @param {string} strokeStyle @param {number} lineWidth */
function stroke(g, strokeStyle, lineWidth) {
  Object.assign(g, { strokeStyle, lineWidth }).stroke();
}
