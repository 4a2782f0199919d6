// Keyboard, mouse, gamepad and touch, combined into one set of controls.

import { byId } from "./dom.js";

/** @typedef {import("../instep").Vec} Vec */

const touchScreen = matchMedia("(pointer: coarse)");
const deadZone = 0.2;
const thumbReach = 44; // CSS pixels of drag for a full stick

/** What counts as each button. Mouse, Pad and Touch codes are our own. */
const bindings = {
  a: ["Space", "Mouse0", "Pad0", "Pad7", "TouchA"],
  b: ["ShiftLeft", "ShiftRight", "Mouse2", "Pad1", "Pad6", "TouchB"],
  pointer: ["Mouse0", "Finger"],
  left: ["KeyA", "ArrowLeft", "Pad14"],
  right: ["KeyD", "ArrowRight", "Pad15"],
  up: ["KeyW", "ArrowUp", "Pad12"],
  down: ["KeyS", "ArrowDown", "Pad13"],
};

/** The keys that scroll the page or work a control of the panel. */
const pageKeys = /^(Space|Arrow)/;

export class Controls {
  /** @type {Set<string>} */ #held = new Set();
  /** @type {Set<string>} */ #pressed = new Set();
  /** @type {Set<string>} */ #released = new Set();
  /** @type {readonly number[]} */ #axes = [];
  /** @type {Vec | null} in CSS pixels */ #pointer = null;
  #outside = false; // the pointer has left, and is forgotten after this frame
  /** @type {{id: number, from: Vec, stick: Vec} | null} */ #thumb = null;
  #toWorld;

  /** @param {HTMLCanvasElement} canvas @param {(p: Vec) => Vec} toWorld */
  constructor(canvas, toWorld) {
    this.#toWorld = toWorld;
    addEventListener("keydown", (e) => {
      if (e.ctrlKey || e.metaKey || e.altKey) return;
      if (pageKeys.test(e.code)) {
        if (e.target !== canvas && e.target !== document.body) return;
        e.preventDefault();
      }
      this.#set(e.code, true);
    });
    addEventListener("keyup", (e) => this.#set(e.code, false));
    addEventListener("blur", () => this.#held.clear());
    addEventListener("mouseup", (e) => this.#set(`Mouse${e.button}`, false));
    canvas.addEventListener("mousedown", (e) => this.#set(`Mouse${e.button}`, true));
    canvas.addEventListener("contextmenu", (e) => e.preventDefault());
    for (const surface of [canvas, byId("pad")]) {
      surface.addEventListener("pointerdown", (e) => this.#press(e, surface));
      surface.addEventListener("pointermove", (e) => this.#drag(e));
      surface.addEventListener("pointerleave", (e) => this.#lift(e));
    }
    for (const code of ["TouchA", "TouchB"]) {
      byId(code).addEventListener("pointerdown", () => this.#set(code, true));
      byId(code).addEventListener("pointerleave", () => this.#set(code, false));
    }
  }

  /** Reads the gamepad, calls read, and then forgets this frame's edges. @template T @param {() => T} read */
  sample(read) {
    const pad = navigator.getGamepads?.().find(Boolean);
    this.#axes = pad?.axes ?? [];
    for (let i = 0; i < 16; i++) this.#set(`Pad${i}`, pad?.buttons[i]?.pressed ?? false);
    const result = read();
    if (this.#outside) this.#pointer = null;
    this.#pressed.clear();
    this.#released.clear();
    return result;
  }

  /** Names the touch controls that the game has read. It is empty without a touch screen. @param {Required<import("../instep").Drawing>} drawing */
  touchHelp({ touchHelp, buttons }) {
    if (!touchScreen.matches) return "";
    const labels = [!byId("TouchA").hidden && buttons.a, !byId("TouchB").hidden && buttons.b].filter(Boolean);
    const parts = [!byId("pad").hidden && "Drag to move", labels.length > 0 && `Tap ${labels.join(" or ")}`];
    return touchHelp || parts.filter(Boolean).join(" · ");
  }

  get move() {
    offer("pad");
    /** @param {string[]} less @param {string[]} more */
    const axis = (less, more) => Number(this.#button(more).held) - Number(this.#button(less).held);
    const keys = { x: axis(bindings.left, bindings.right), y: axis(bindings.down, bindings.up) };
    return this.#thumb?.stick ?? (keys.x || keys.y ? keys : this.#stick(0));
  }

  get aim() {
    return this.#stick(2);
  }

  get a() {
    offer("TouchA");
    return this.#button(bindings.a);
  }

  get b() {
    offer("TouchB");
    return this.#button(bindings.b);
  }

  get pointer() {
    return this.#pointer && { ...this.#toWorld(this.#pointer), ...this.#button(bindings.pointer) };
  }

  /** @param {string} code */
  key(code) {
    return this.#button([code]);
  }

  /** @param {string[]} codes */
  #button(codes) {
    /** @param {Set<string>} set */
    const any = (set) => codes.some((code) => set.has(code));
    // A tap that began and ended within one frame still counts as held for it.
    return { held: any(this.#held) || any(this.#pressed), pressed: any(this.#pressed), released: any(this.#released) };
  }

  /** @param {number} first the gamepad's axis for x */
  #stick(first) {
    const [x = 0, y = 0] = this.#axes.slice(first);
    return Math.hypot(x, y) < deadZone ? { x: 0, y: 0 } : { x, y: -y };
  }

  /** @param {string} code @param {boolean} down */
  #set(code, down) {
    if (down === this.#held.has(code)) return;
    (down ? this.#pressed : this.#released).add(code);
    if (down) this.#held.add(code);
    else this.#held.delete(code);
  }

  /** A finger is a stick in a game that reads move, and a pointer in any other. @param {PointerEvent} e @param {HTMLElement} surface */
  #press(e, surface) {
    surface.setPointerCapture(e.pointerId); // so that a drag may end outside
    if (e.pointerType !== "touch") return this.#drag(e);
    e.preventDefault(); // or the browser would also send a mouse click
    if (byId("pad").hidden) this.#set("Finger", true);
    else this.#thumb ??= { id: e.pointerId, from: { x: e.offsetX, y: e.offsetY }, stick: { x: 0, y: 0 } };
    this.#drag(e);
  }

  /** @param {PointerEvent} e */
  #drag(e) {
    const points = e.pointerType === "touch" ? this.#held.has("Finger") : e.currentTarget instanceof HTMLCanvasElement;
    if (points) [this.#pointer, this.#outside] = [{ x: e.offsetX, y: e.offsetY }, false];
    if (this.#thumb?.id !== e.pointerId) return;
    const [x, y] = [e.offsetX - this.#thumb.from.x, this.#thumb.from.y - e.offsetY];
    const reach = Math.max(thumbReach, Math.hypot(x, y));
    showThumb((this.#thumb.stick = { x: x / reach, y: y / reach }));
  }

  /** @param {PointerEvent} e */
  #lift(e) {
    this.#outside = true;
    this.#set("Finger", false);
    if (this.#thumb?.id !== e.pointerId) return;
    this.#thumb = null;
    showThumb({ x: 0, y: 0 });
  }
}

/** Shows a touch control, now that the game is known to read it. @param {string} id */
function offer(id) {
  if (byId(id).hidden) byId(id).hidden = false;
}

/** @param {Vec} stick */
function showThumb({ x, y }) {
  byId("knob").style.translate = `${x * 28}px ${-y * 28}px`;
}
