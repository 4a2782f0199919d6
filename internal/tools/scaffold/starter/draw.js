// The game in a browser. state and the input have the field names of game.go.

export const help = "WASD or arrows: run to the coin";

export const camera = { x: -2, y: -2, width: 36, height: 24 };

/** @param {{move: {x: number, y: number}}} controls */
export function input(controls) {
  return { X: controls.move.x * 10, Y: controls.move.y * 10 };
}

/**
 * Called for each frame. g is in the game's units, with Y up.
 * @param {CanvasRenderingContext2D} g
 * @param {{state: any, seat: number | null, color: Function, text: Function}} scene
 */
export function draw(g, { state, seat, color, text }) {
  g.fillStyle = "#111936";
  g.fillRect(-1, -1, 34, 22);
  disc(g, state.Coin.Pos, 0.5, "gold");
  for (const runner of state.Runners) {
    if (!runner.Here) continue;
    disc(g, runner.Pos, 1, color(runner.Owner));
    text(runner.Score, runner.Pos.X, runner.Pos.Y, { color: "black" });
    if (runner.Owner === seat) text("you", runner.Pos.X, runner.Pos.Y + 1.7);
  }
}

/** @param {CanvasRenderingContext2D} g @param {{X: number, Y: number}} at @param {number} radius @param {string} color */
function disc(g, at, radius, color) {
  g.fillStyle = color;
  g.beginPath();
  g.arc(at.X, at.Y, radius, 0, 2 * Math.PI);
  g.fill();
}
