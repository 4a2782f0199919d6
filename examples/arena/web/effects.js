// Sparks, shock waves and shaking. None of it is in the game's state, so it may use floats and chance.

/** @typedef {import("./types").Scene} Scene */
/** @typedef {import("./types").Vec} Vec */
/** @typedef {{at: Vec, color: string, life: number, age: number, key?: number}} Effect Times are in seconds. */

export const [EventSpawn, EventFire, EventWindUp, EventDash, EventHit, EventStun, EventKill] = [1, 2, 3, 4, 5, 6, 7];

const mostSparks = 900;
const calm = matchMedia("(prefers-reduced-motion: reduce)");

/** @type {(Effect & {velocity: Vec, size: number})[]} */
let sparks = [];
/** @type {(Effect & {from: number, to: number})[]} */
let waves = [];
let tremor = 0;

export function forgetEffects() {
  [sparks, waves, tremor] = [[], [], 0];
}

/**
 * Starts an effect as soon as its event is predicted, and cuts it short if a rollback cancels the event.
 * @param {Scene} scene
 */
export function react({ events, color, seat }) {
  for (const { Kind, Subject, Value, At: at, Phase, Key: key } of events) {
    if (Phase === "cancelled") {
      sparks = sparks.filter((s) => s.key !== key);
      waves = waves.filter((w) => w.key !== key);
    }
    if (Phase !== "predicted") continue;
    /** @param {number} from @param {number} to @param {number} life */
    const wave = (from, to, life, tint = color(Subject)) => waves.push({ at, key, color: tint, life, age: 0, from, to });
    /** @param {number} count @param {number} speed @param {string} tint */
    const burst = (count, speed, tint) => {
      for (let i = 0; i < count; i++) spark({ at, key, color: tint, life: 0.25 + (Math.random() * speed) / 40, age: 0 }, scatter(speed), 0.13);
    };
    switch (Kind) {
      case EventSpawn:
        wave(6, 1, 0.4);
        break;
      case EventDash:
        wave(1, 4, 0.3);
        break;
      case EventHit:
        wave(0.6, 2, 0.15, "#ffffff");
        burst(12, 16, color(Value));
        break;
      case EventStun:
        wave(1, 4.5, 0.3, "#ffe680");
        burst(16, 18, "#ffe680");
        break;
      case EventKill:
        wave(1, 9, 0.7);
        wave(0.5, 5, 0.3, "#ffffff");
        burst(70, 34, color(Subject));
        burst(25, 20, "#ffd9a0");
    }
    if (Kind >= EventHit && Subject === seat) tremor = Math.max(tremor, Kind === EventKill ? 0.8 : 0.25);
    if (Kind === EventKill && Value === seat) tremor = Math.max(tremor, 0.35);
  }
}

/** Leaves exhaust behind a moving ship. @param {import("./types").Ship} ship @param {Scene} scene */
export function trail({ Owner, Pos, Vel, Dash }, { color, dt }) {
  const speed = Math.hypot(Vel.X, Vel.Y);
  for (let due = speed * 190 * dt; due > Math.random(); due--) {
    const back = 0.7 / speed + Math.random() * 30 * dt;
    const at = { X: Pos.X - Vel.X * back, Y: Pos.Y - Vel.Y * back };
    spark({ at, color: color(Owner), life: 0.5, age: 0.12 }, scatter(Dash > 0 ? 4 : 1.5), Dash > 0 ? 0.45 : 0.24);
  }
}

/** @param {Effect} effect @param {Vec} velocity in units a second @param {number} size */
function spark(effect, velocity, size) {
  if (sparks.length < mostSparks) sparks.push({ ...effect, at: { ...effect.at }, velocity, size });
}

/** @param {number} speed the most */
function scatter(speed) {
  const [angle, length] = [Math.random() * 2 * Math.PI, speed * (0.15 + 0.85 * Math.random())];
  return { X: Math.cos(angle) * length, Y: Math.sin(angle) * length };
}

/** @param {CanvasRenderingContext2D} g @param {Scene} scene */
export function shake(g, { dt, time }) {
  tremor *= Math.exp(-9 * dt);
  if (tremor > 0.01 && !calm.matches) g.translate(Math.sin(time * 83) * tremor, Math.cos(time * 67) * tremor);
}

/** @param {CanvasRenderingContext2D} g @param {Scene} scene */
export function drawEffects(g, { dt }) {
  /** @param {Effect} effect */
  const lasts = (effect) => (effect.age += dt) < effect.life;
  const drag = Math.exp(-4 * dt);
  g.save();
  Object.assign(g, { globalCompositeOperation: "lighter", lineCap: "round" });
  for (const { at, color, age, life, from, to } of (waves = waves.filter(lasts))) {
    const left = 1 - age / life;
    const radius = to + (from - to) * left ** 3;
    glow(g, at, radius * 1.2, color, left * 0.8);
    Object.assign(g, { globalAlpha: left, strokeStyle: color, lineWidth: 0.05 + 0.25 * left });
    g.beginPath();
    g.arc(at.X, at.Y, radius, 0, 2 * Math.PI);
    g.stroke();
  }
  for (const { at, color, age, life, velocity, size } of (sparks = sparks.filter(lasts))) {
    at.X += (velocity.X *= drag) * dt;
    at.Y += (velocity.Y *= drag) * dt;
    const left = 1 - age / life;
    Object.assign(g, { globalAlpha: left, strokeStyle: color, lineWidth: size * (0.4 + left) });
    g.beginPath();
    g.moveTo(at.X, at.Y);
    g.lineTo(at.X - velocity.X / 22, at.Y - velocity.Y / 22);
    g.stroke();
  }
  g.restore();
}

/** @type {Map<string, OffscreenCanvas>} by colour */
const glows = new Map();

/** Draws a soft light. @param {CanvasRenderingContext2D} g @param {Vec} at @param {number} radius @param {string} color @param {number} alpha */
export function glow(g, at, radius, color, alpha) {
  const image = glows.get(color) ?? new OffscreenCanvas(64, 64);
  if (!glows.has(color)) {
    const h = /** @type {OffscreenCanvasRenderingContext2D} */ (image.getContext("2d"));
    const fade = (h.fillStyle = h.createRadialGradient(32, 32, 0, 32, 32, 32));
    ["ff", "88", "3a", "12", "00"].forEach((opacity, i) => fade.addColorStop(i / 4, color + opacity));
    h.fillRect(0, 0, 64, 64);
    glows.set(color, image);
  }
  g.globalAlpha = alpha;
  g.drawImage(image, at.X - radius, at.Y - radius, 2 * radius, 2 * radius);
  g.globalAlpha = 1;
}
