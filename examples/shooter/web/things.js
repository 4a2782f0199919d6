// Soldiers, grenades and crates.

import { player } from "./controls.js";
import { disc, glow, line, ring } from "./paint.js";
import { BlastRadius, CrateOfHealth, FullHealth, FuseTicks, Radius, RefillTicks, ReloadTicks, RespawnTicks, teamOf } from "./rules.js";

/** @import { Canvas, Crate, Grenade, Scene, Soldier } from "./types" */

const origin = { X: 0, Y: 0 };

/** @param {number} kind */
export const crateColor = (kind) => (kind === CrateOfHealth ? "#6dff9c" : "#ffd23f");

/** @param {Canvas} g @param {Scene} scene @param {Soldier} soldier */
export function drawSoldier(g, { seat, state, time, text }, { Owner, Pos, Vel, Face, Health, Down, Reload }) {
  const { color, dark } = teamOf(Owner);
  g.save();
  g.translate(Pos.X, Pos.Y);
  if (Health === 0) {
    g.globalAlpha = 1 - Down / RespawnTicks;
    for (const X of [-0.4, 0.4]) line(g, { X, Y: -0.4 }, { X: -X, Y: 0.4 }, color, 0.22);
    return g.restore();
  }
  glow(g, origin, 2.6 * Radius, color, "50");
  ring(g, origin, Radius + 0.28, "#00000066", 0.12);
  ring(g, origin, Radius + 0.28, Owner === seat ? "#fff" : color, 0.12, Health / FullHealth);
  if (Owner !== seat) text(state.Players[Owner].Name.slice(0, 14), 0, Radius + 0.85, { size: 10, color });

  g.rotate(Owner === seat && player.crosshair ? player.face : Face); // the own aim shows at once, in every mode
  const stride = Math.sin(time * 18) * Math.hypot(Vel.X, Vel.Y) * 1.4;
  for (const side of [-1, 1]) disc(g, { X: side * stride, Y: side * 0.25 }, 0.19, "#11151f");
  const recoil = (0.2 * Reload) / ReloadTicks;
  line(g, { X: -0.05, Y: -0.33 }, { X: -0.05, Y: 0.33 }, dark, 0.6);
  line(g, { X: 0, Y: 0.42 }, { X: 0.7 - recoil, Y: 0.04 }, dark, 0.2);
  line(g, { X: 0, Y: -0.42 }, { X: 0.4 - recoil, Y: -0.08 }, dark, 0.2);
  line(g, { X: 0.2, Y: 0 }, { X: 1.25 - recoil, Y: 0 }, "#dfe6f5", 0.15);
  disc(g, origin, 0.34, color);
  line(g, { X: 0.2, Y: -0.14 }, { X: 0.2, Y: 0.14 }, "#0b1220", 0.13);
  g.restore();
}

/** @param {Canvas} g @param {Grenade} grenade */
export function drawGrenade(g, { Owner, Pos, Fuse }) {
  const { color } = teamOf(Owner);
  disc(g, Pos, BlastRadius * (1 - Fuse / FuseTicks), `${color}16`);
  ring(g, Pos, BlastRadius, `${color}55`, 0.05);
  disc(g, Pos, Radius / 2, "#151a26");
  ring(g, Pos, Radius / 2, color, 0.08);
  if (Fuse % 6 < 3) glow(g, Pos, 0.7, "#ffffff", "ee");
}

/** @param {Canvas} g @param {Scene} scene @param {Crate} crate */
export function drawCrate(g, { time }, { Pos, Kind, Refill }) {
  const color = crateColor(Kind);
  if (Refill > 0) return ring(g, Pos, 0.55, `${color}55`, 0.1, 1 - Refill / RefillTicks);
  glow(g, Pos, 1.9 + 0.2 * Math.sin(time * 4), color, "44");
  g.save();
  g.translate(Pos.X, Pos.Y);
  g.beginPath();
  g.roundRect(-0.55, -0.55, 1.1, 1.1, 0.2);
  Object.assign(g, { fillStyle: "#151a26", strokeStyle: color, lineWidth: 0.08 }).fill();
  g.stroke();
  if (Kind === CrateOfHealth) {
    line(g, { X: -0.27, Y: 0 }, { X: 0.27, Y: 0 }, color, 0.17);
    line(g, { X: 0, Y: -0.27 }, { X: 0, Y: 0.27 }, color, 0.17);
  } else {
    disc(g, { X: 0, Y: -0.07 }, 0.25, color);
    line(g, { X: 0, Y: 0.27 }, { X: 0.22, Y: 0.3 }, color, 0.1);
  }
  g.restore();
}
