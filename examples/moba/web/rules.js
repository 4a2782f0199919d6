// Numbers that come from the rules, named as they are in Go, and what the other modules all ask of a state.

/** @typedef {import("./types").Scene} Scene */
/** @typedef {import("./types").Vec} Vec */

export const [width, height, tile, sight, tickRate] = [112, 64, 2, 12, 20];
export const [Hero, Minion, Tower, Core] = [0, 1, 2, 3];
export const [EventStrike, EventBlast, EventFall] = [1, 2, 3];
export const [blastWindUp, blastRecharge, blastReach, blastRadius] = [14, 120, 10, 3];
export const kinds = [
  { health: 900, size: 0.6, reach: 5 },
  { health: 170, size: 0.6, reach: 2 },
  { health: 1200, size: 1, reach: 7 },
  { health: 2000, size: 2, reach: 8 },
];

export const teams = [
  { name: "Blue", color: "#4db8ff", light: "#d2efff", dark: "#17497c" },
  { name: "Red", color: "#ff6257", light: "#ffdccf", dark: "#7e1f26" },
];

/** The local player's hero, if there is one. @param {Scene} scene */
export const ownHero = ({ state, seat }) => (seat === null ? undefined : state.Units.get(seat + 1));

/** @param {Vec} a @param {Vec} b */
export const distance = (a, b) => Math.hypot(a.X - b.X, a.Y - b.Y);
