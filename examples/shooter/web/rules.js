// What the drawing needs to know of the rules.

/** @import { Scene, Soldier, Vec } from "./types" */

export const [Width, Height, Sight, Radius, BlastRadius] = [112, 64, 24, 0.625, 5];
export const [FullHealth, MaxGrenades, RoundKills, CrateOfHealth] = [100, 3, 25, "+".charCodeAt(0)];
export const [TickRate, ReloadTicks, RespawnTicks, FuseTicks, RefillTicks] = [30, 5, 75, 40, 450];
export const [EventShot, EventHit, EventKill, EventBlast, EventPickUp, EventWin, EventRewound, EventActual] = [1, 2, 3, 4, 5, 6, 7, 8];

export const teams = [
  { name: "Blue", color: "#45c8ff", dark: "#1d6492" },
  { name: "Orange", color: "#ff8a4c", dark: "#9c4420" },
];

/** @param {number} seat */
export const teamOf = (seat) => teams[seat % 2];

/** @param {Scene} scene @param {number | null} seat */
export const soldierOf = ({ state }, seat) => [...state.Soldiers.values()].find((soldier) => soldier.Owner === seat);

/** @param {Vec} a @param {Vec} b */
export const distance = (a, b) => Math.hypot(a.X - b.X, a.Y - b.Y);

/** Whether no wall lies between two places. @param {Scene} scene @param {Vec} from @param {Vec} to */
export function open({ state }, from, to) {
  return !state.Field.Boxes.some(([lo, hi]) => {
    const [x0, x1] = [lo.X, hi.X].map((x) => (x - from.X) / (to.X - from.X));
    const [y0, y1] = [lo.Y, hi.Y].map((y) => (y - from.Y) / (to.Y - from.Y));
    return Math.max(0, Math.min(x0, x1), Math.min(y0, y1)) < Math.min(1, Math.max(x0, x1), Math.max(y0, y1));
  });
}

/**
 * The soldiers to draw. A StateSync view has enemies a little before they come round a corner, and the
 * other modes have all of them, so the drawing checks the line of sight too.
 * @param {Scene} scene
 * @returns {Soldier[]}
 */
export function visibleSoldiers(scene) {
  const { state, seat } = scene;
  const all = [...state.Soldiers.values()];
  if (seat === null) return all;
  const eyes = all.filter(({ Owner }) => teamOf(Owner) === teamOf(seat));
  return all.filter((other) => eyes.some((eye) => eye === other || (distance(eye.Pos, other.Pos) < Sight && open(scene, eye.Pos, other.Pos))));
}
