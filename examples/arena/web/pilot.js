// Turns "go this way, aim that way" into the arena's input, which is relative to the ship's nose.

/** @typedef {import("./types").Scene} Scene */
/** @typedef {import("./types").Ship} Ship */

export const help = "WASD or arrows: fly · Mouse: aim (off the field, the ship aims itself) · Click or Space: fire · Right click or Shift: dash and stun";
export const touchHelp = "Drag to fly · The ship aims itself · Tap Fire or Dash";
export const buttons = { a: "Fire", b: "Dash" };

const [fullStick, ShotSpeed] = [50, 1.25];
const turnStep = (2 * Math.PI) / 256;
const fastestTurn = 28;

/** @param {import("./types").Controls} controls @param {Scene} scene */
export function input({ move, aim, pointer, a, b }, { state, seat, lag }) {
  const me = state.Ships[seat ?? 0];
  const pointed = pointer && { x: pointer.x - me.Pos.X, y: pointer.y - me.Pos.Y };
  const way = [aim, pointed, towardPrey(me, state.Ships), move].find((v) => v && (v.x || v.y));
  const miss = way ? Math.atan2(way.y, way.x) - me.Heading : 0;
  // Turns already on their way have yet to show, so take only a share of the miss or the nose would swing.
  const turn = Math.atan2(Math.sin(miss), Math.cos(miss)) / turnStep / (lag + 0.5);
  const [cos, sin] = [Math.cos(me.Heading), Math.sin(me.Heading)];
  return {
    Forward: (move.x * cos + move.y * sin) * fullStick,
    Strafe: (move.x * sin - move.y * cos) * fullStick,
    Turn: Math.max(-fastestTurn, Math.min(turn, fastestTurn)),
    Fire: a.held,
    Dash: b.pressed,
  };
}

/** The way to where a shot would meet the nearest ship. @param {Ship} me @param {Ship[]} ships */
function towardPrey(me, ships) {
  /** @param {Ship} ship */
  const distance = ({ Pos }) => Math.hypot(Pos.X - me.Pos.X, Pos.Y - me.Pos.Y);
  const [prey] = ships.filter((ship) => ship !== me && ship.Health > 0 && !ship.Away).sort((a, b) => distance(a) - distance(b));
  if (!prey) return null;
  const flight = distance(prey) / ShotSpeed;
  return { x: prey.Pos.X + prey.Vel.X * flight - me.Pos.X, y: prey.Pos.Y + prey.Vel.Y * flight - me.Pos.Y };
}
