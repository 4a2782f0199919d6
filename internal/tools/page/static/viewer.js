// The replay's bar: pause, speed and seek.

import { byId, inputById, write } from "./dom.js";

export class Viewer {
  #tick = 0;
  #last = 0;
  #tickRate = 1;
  #paused = false;
  #dragging = false;

  constructor() {
    const bar = inputById("seek");
    bar.addEventListener("input", () => (this.#tick = bar.valueAsNumber));
    bar.addEventListener("pointerdown", () => (this.#dragging = true));
    for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => (this.#dragging = false));
    byId("pause").addEventListener("click", () => {
      if (this.#paused && this.#tick >= this.#last) this.#tick = 0;
      this.#paused = !this.#paused;
    });
  }

  /** @param {{last: number, tickRate: number}} replay */
  open({ last, tickRate }) {
    [this.#tick, this.#last, this.#tickRate, this.#paused] = [0, last, tickRate, false];
    inputById("seek").max = String(last);
  }

  /** Lets real time pass. @param {number} seconds @returns the tick to show, and the seconds played */
  advance(seconds) {
    const dt = this.#paused || this.#dragging ? 0 : seconds * Number(inputById("speed").value);
    this.#tick = Math.min(this.#tick + dt * this.#tickRate, this.#last);
    if (this.#tick >= this.#last && !this.#dragging) this.#paused = true;

    inputById("seek").valueAsNumber = Math.floor(this.#tick);
    fill(inputById("seek"));
    write(byId("pause"), this.#paused ? "Play" : "Pause");
    write(byId("clock"), `${this.#clock(this.#tick)} / ${this.#clock(this.#last)}`);
    return { tick: this.#tick, dt };
  }

  /** @param {number} tick */
  #clock(tick) {
    const seconds = Math.floor(tick / this.#tickRate);
    return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
  }
}

/** Colours a slider up to its thumb. @param {HTMLInputElement} slider */
export function fill(slider) {
  slider.style.setProperty("--filled", `${(100 * slider.valueAsNumber) / Number(slider.max)}%`);
}
