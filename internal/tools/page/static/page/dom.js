// Elements. Text from a match only ever goes through textContent, so it stays text.

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
export const inputById = (id) => /** @type {HTMLInputElement} */ (byId(id));

/** @param {string} selector */
export const all = (selector) => /** @type {HTMLElement[]} */ ([...document.querySelectorAll(selector)]);

/** @param {string} tag @param {string} [className] @param {string} [text] */
export const make = (tag, className = "", text = "") =>
  Object.assign(document.createElement(tag), { className, textContent: text });

/** Sets text only if it differs, which saves a layout. @param {HTMLElement} element @param {string} text */
export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * Gives a canvas a pixel for each of the screen's, and clears it.
 * @param {HTMLCanvasElement} canvas
 * @returns a context in CSS pixels, and its size
 */
export function blank(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const density = Math.min(devicePixelRatio, 2);
  const [w, h] = [Math.round(width * density), Math.round(height * density)];
  if (canvas.width !== w || canvas.height !== h) Object.assign(canvas, { width: w, height: h });
  const g = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  g.reset();
  g.scale(density, density);
  return { g, width, height };
}

/** Colours a slider up to its thumb. @param {HTMLInputElement} slider */
export function fill(slider) {
  slider.style.setProperty("--filled", `${(100 * slider.valueAsNumber) / Number(slider.max)}%`);
}
