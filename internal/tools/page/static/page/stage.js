// The canvas: the camera, the game's own drawing, and the overlay of positions.

import { blank } from "./dom.js";

/** @typedef {import("../instep").Point} Point */
/** @typedef {import("../instep").Vec} Vec */

const palette = [
  "#38e1ff", "#ff5c8a", "#ffd23f", "#7dff8a", "#b98cff", "#ff9447", "#5b8cff", "#ff7be5",
  "#c6f54a", "#2ee6b8", "#ff6b5e", "#e8ecff", "#8fd3ff", "#e0b070", "#9aa0ff", "#ffb3c7",
];

/** @param {number} seat */
export const color = (seat) => (seat === 255 ? "#8b93b0" : palette[seat % palette.length]);

export class Stage {
  /** From the game's units to CSS pixels: x * scale + left, and top - y * scale. */
  #view = { scale: 1, left: 0, top: 0 };
  #canvas;
  #drawing;

  /** @param {HTMLCanvasElement} canvas @param {Required<import("../instep").Drawing>} drawing */
  constructor(canvas, drawing) {
    this.#canvas = canvas;
    this.#drawing = drawing;
  }

  get screen() {
    return { width: this.#canvas.clientWidth, height: this.#canvas.clientHeight };
  }

  /** @param {Vec} p */
  toWorld({ x, y }) {
    const { scale, left, top } = this.#view;
    return { x: (x - left) / scale, y: (top - y) / scale };
  }

  /** @param {Vec} p */
  #toScreen({ x, y }) {
    const { scale, left, top } = this.#view;
    return { x: x * scale + left, y: top - y * scale };
  }

  /** @param {import("../instep").Scene} scene */
  draw(scene) {
    const { g, width, height } = blank(this.#canvas);
    const { camera } = this.#drawing;
    const { x = 0, y = 0, width: w, height: h } = typeof camera === "function" ? camera(scene) : camera;
    const scale = Math.min(width / w, height / h);
    this.#view = { scale, left: width / 2 - (x + w / 2) * scale, top: height / 2 + (y + h / 2) * scale };
    scene.pixel = 1 / scale;

    g.save();
    g.transform(scale, 0, 0, -scale, this.#view.left, this.#view.top);
    g.lineWidth = scene.pixel;
    this.#drawing.draw(g, scene);
    g.restore();
    g.save();
    this.#drawing.hud(g, scene);
    g.restore();
  }

  /** Writes at a place under the drawing's present transform. @type {import("../instep").Scene["text"]} */
  text = (text, x, y, { size = 12, color = "#e8ecff" } = {}) => {
    const g = /** @type {CanvasRenderingContext2D} */ (this.#canvas.getContext("2d"));
    const at = g.getTransform().transformPoint({ x, y });
    const density = this.#canvas.width / this.#canvas.clientWidth;
    g.save();
    g.setTransform(density, 0, 0, density, at.x, at.y);
    Object.assign(g, { font: `600 ${size}px Inter, system-ui, sans-serif`, fillStyle: color, textAlign: "center", textBaseline: "middle" });
    g.fillText(text, 0, 0);
    g.restore();
  };

  /** Marks positions on top of the frame that has been drawn. @param {Point[]} drawn @param {Point[]} final @param {Point[]} predicted */
  drawOverlay(drawn, final, predicted) {
    const g = /** @type {CanvasRenderingContext2D} */ (this.#canvas.getContext("2d"));
    const style = getComputedStyle(this.#canvas);
    const radius = drawn.length > 150 ? 2.5 : 6;
    /** @param {string} name @param {Point[]} points @param {(p: Vec, key: number) => void} trace */
    const mark = (name, points, trace) => {
      g.beginPath();
      // What nobody owns and lies at the origin is nearly always an unused slot.
      for (const p of points) if (p.owner !== 255 || p.x || p.y) trace(this.#toScreen(p), p.key);
      g.strokeStyle = style.getPropertyValue(name);
      g.stroke();
    };
    /** @param {number} r @returns {(p: Vec) => void} */
    const ring = (r) => (p) => {
      g.moveTo(p.x + r, p.y);
      g.arc(p.x, p.y, r, 0, 2 * Math.PI);
    };
    const shown = new Map(drawn.map((p) => [p.key, this.#toScreen(p)]));

    g.save();
    g.globalAlpha = 0.45;
    mark("--final", final, (p, key) => {
      const to = shown.get(key) ?? p;
      g.moveTo(p.x, p.y);
      g.lineTo(to.x, to.y);
    });
    Object.assign(g, { globalAlpha: 1, lineWidth: 1.5 });
    mark("--final", final, (p) => g.rect(p.x - radius, p.y - radius, 2 * radius, 2 * radius));
    mark("--predicted", predicted, ring(radius));
    mark("--drawn", drawn, ring(1));
    g.restore();
  }
}
