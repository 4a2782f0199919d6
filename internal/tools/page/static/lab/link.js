// The presets and sliders that make this tab's link worse.

import { byId, fill, inputById, make, write } from "../page/dom.js";

/** @import { Impairment } from "../lib/types" */
/** @typedef {{name: string, title: string, link: Impairment}} Preset */

/** Each slider's units for one of the link's. */
const sliders = /** @type {const} */ ([["rtt", 1], ["jitter", 1], ["loss", 100]]);

export class LinkPanel {
  /** @type {Impairment} */ #link = {};
  #cut = false;
  #buttons;
  #changed;

  /** @param {Preset[]} presets the first is the one to start with @param {(link: Impairment) => void} changed */
  constructor(presets, changed) {
    this.#changed = changed;
    this.#buttons = presets.map(({ name, title, link }) => {
      const button = make("button", "", title);
      button.dataset.preset = name;
      button.addEventListener("click", () => this.#set(link, name));
      return button;
    });
    byId("presets").append(...this.#buttons);
    for (const [id, scale] of sliders) {
      inputById(id).addEventListener("input", () => this.#set({ ...this.#link, [id]: inputById(id).valueAsNumber / scale }, ""));
    }
    this.#set(presets[0].link, presets[0].name);
  }

  /** @param {boolean} cut */
  setCut(cut) {
    this.#cut = cut;
    this.#changed({ ...this.#link, cut });
  }

  /** @param {Impairment} link @param {string} preset */
  #set(link, preset) {
    this.#link = link;
    for (const button of this.#buttons) button.ariaPressed = String(button.dataset.preset === preset);
    for (const [id, scale] of sliders) {
      inputById(id).valueAsNumber = (link[id] ?? 0) * scale;
      write(byId(`${id}-value`), inputById(id).value);
      fill(inputById(id));
    }
    write(byId("link-words"), describe(link));
    this.setCut(this.#cut);
  }
}

/** Says what a link does besides what the sliders show. @param {Impairment} link */
function describe({ up = 0, down = 0, burst = 0, blip = 0, blipEvery = 0 }) {
  const parts = [
    down > 0 && `${down / 1000} kB/s down`,
    up > 0 && `${up / 1000} kB/s up`,
    burst > 1 && `losses in runs of ${burst}`,
    blip > 0 && `a gap of ${blip / 1000} s every ${blipEvery / 1000} s`,
  ].filter(Boolean);
  return parts.length > 0 ? `Also: ${parts.join(", ")}.` : "";
}
