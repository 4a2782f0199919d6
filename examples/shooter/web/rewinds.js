// The overlay of lag compensation: where the server put the target of the player's last shot.

import { player } from "./controls.js";
import { line, ring } from "./paint.js";
import { distance, EventActual, EventRewound, Radius } from "./rules.js";

/** @import { Canvas, Scene, Vec } from "./types" */

const lasts = 3; // seconds
const [rewoundColor, actualColor] = ["#6dff9c", "#ff5c8a"];

/** @type {Map<number, {rewound: Vec, actual: Vec, time: number}>} by the shooter's seat */
const shots = new Map();

export function forgetRewinds() {
  shots.clear();
}

/**
 * Only confirmed events count, since those are the server's word. A spectator or a replay has no keys,
 * and always gets the marks of every shot, briefly and without words.
 * @param {Canvas} g @param {Scene} scene
 */
export function drawRewinds(g, { events, seat, time, pixel, text }) {
  for (const { Kind, Phase, Subject, At } of events) {
    if (Phase !== "confirmed" || (seat !== null && Subject !== seat)) continue;
    if (Kind === EventRewound) shots.set(Subject, { rewound: At, actual: At, time });
    if (Kind === EventActual) Object.assign(shots.get(Subject) ?? {}, { actual: At });
  }
  if (seat !== null && !player.rewinds) return;

  for (const { rewound, actual, time: since } of shots.values()) {
    g.globalAlpha = Math.max(0, Math.min(1, (seat === null ? 0.5 : lasts) - (time - since)));
    line(g, rewound, actual, "#ffffffaa", pixel);
    ring(g, actual, Radius, actualColor, 2 * pixel);
    ring(g, rewound, Radius, rewoundColor, 2 * pixel);
    if (seat === null) continue;
    const away = (rewound.Y >= actual.Y ? 1 : -1) * (Radius + 22 * pixel);
    text("rewound to here", rewound.X, rewound.Y + away, { size: 11, color: rewoundColor });
    text(`really here, ${distance(rewound, actual).toFixed(1)} away`, actual.X, actual.Y - away, { size: 11, color: actualColor });
  }
  g.globalAlpha = 1;
}
