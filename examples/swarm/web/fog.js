// Fog of war, as in fog.go: a unit sees its own tile and the eight around it. Only StateSync keeps
// the other units from a client. In the other modes it has them all, and the fog hides them.

/** @typedef {{X: number, Y: number}} Vec */

const [dark, speed] = [160, 5]; // the fog's opacity of 255, and how often in a second it could come or go
const detail = 3; // pixels a tile: the fewer, the softer its edge
const sheet = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
let thickness = new Float32Array(); // by tile, from 0 to 1

export function clearFog() {
  thickness = new Float32Array();
}

/**
 * Darkens the tiles that no eye sees, and returns a test of whether a place is seen.
 * @param {CanvasRenderingContext2D} g
 * @param {Vec[] | null} eyes null for a spectator, who sees all
 * @param {number} tiles along a side of the map
 * @param {number} tileSize
 * @param {number} dt
 * @returns {(at: Vec) => boolean}
 */
export function drawFog(g, eyes, tiles, tileSize, dt) {
  if (!eyes) return () => true;
  /** @param {number} index */
  const onMap = (index) => Math.min(Math.max(Math.floor(index), 0), tiles - 1);
  /** @param {Vec} at */
  const tileAt = (at) => onMap(at.Y / tileSize) * tiles + onMap(at.X / tileSize);
  const lit = new Uint8Array(tiles * tiles);
  for (const tile of new Set(eyes.map(tileAt))) {
    const [x, y] = [tile % tiles, Math.floor(tile / tiles)];
    for (let row = onMap(y - 1); row <= onMap(y + 1); row++) lit.fill(1, row * tiles + onMap(x - 1), row * tiles + onMap(x + 1) + 1);
  }

  if (thickness.length !== lit.length) {
    thickness = Float32Array.from(lit, (seen) => 1 - seen);
    sheet.canvas.width = sheet.canvas.height = tiles * detail;
  }
  thickness = thickness.map((was, tile) => Math.min(Math.max(was + (lit[tile] ? -speed : speed) * dt, 0), 1));
  const side = tiles * detail;
  const image = sheet.createImageData(side, side);
  for (let y = 0; y < side; y++) {
    for (let x = 0; x < side; x++) image.data[4 * (y * side + x) + 3] = dark * thickness[Math.floor(y / detail) * tiles + Math.floor(x / detail)];
  }
  sheet.putImageData(image, 0, 0);
  g.drawImage(sheet.canvas, 0, 0, tiles * tileSize, tiles * tileSize);
  return (at) => lit[tileAt(at)] === 1;
}
