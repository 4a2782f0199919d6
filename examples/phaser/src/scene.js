// Draws the arena with Phaser's game objects. There are no rules here: they run in WebAssembly.

import Phaser from "phaser";

/** @import { Client, Status } from "instep" */
/** @import { Input, State, Vec2 } from "./arena" */

const unit = 15; // pixels
const field = { width: 64, height: 40 }; // units
const margin = 30; // pixels
export const size = { width: field.width * unit + 2 * margin, height: field.height * unit + 2 * margin };

const EventHit = 5;
const colors = [0x38e1ff, 0xff5c8a, 0xffd23f, 0x7dff8a];

/** The game's Y points up, and Phaser's down. @param {Vec2} at @returns {[number, number]} */
const place = ({ X, Y }) => [margin + X * unit, margin + (field.height - Y) * unit];

export class ArenaScene extends Phaser.Scene {
  /** @type {Phaser.GameObjects.Triangle[]} by seat */ #ships = [];
  /** @type {Phaser.GameObjects.Text[]} by seat */ #labels = [];
  /** @type {Map<number, Phaser.GameObjects.Arc>} by the shot's ID */ #shots = new Map();
  /** @type {Phaser.Types.Input.Keyboard.CursorKeys | undefined} */ #keys;
  #client;
  #showStatus;

  /** @param {Client<State, Input>} client @param {(status: Status) => void} showStatus */
  constructor(client, showStatus) {
    super();
    this.#client = client;
    this.#showStatus = showStatus;
  }

  create() {
    this.#keys = this.input.keyboard?.createCursorKeys();
  }

  update() {
    this.#client.update(this.#readKeys());
    this.#showStatus(this.#client.status());
    const state = this.#client.view();
    if (!state) return;

    if (this.#ships.length === 0) this.#build(state);
    this.#moveShips(state);
    this.#moveShots(state);
    for (const event of this.#client.events()) {
      if (event.Kind === EventHit && event.Phase === "predicted" && !event.CaughtUp) this.#flash(event.At);
    }
  }

  /** @returns {Input} */
  #readKeys() {
    if (!this.#keys) return {};
    const { up, down, left, right, space, shift } = this.#keys;
    return {
      Forward: 50 * (Number(up.isDown) - Number(down.isDown)),
      Turn: 5 * (Number(left.isDown) - Number(right.isDown)),
      Fire: space.isDown,
      Dash: Phaser.Input.Keyboard.JustDown(shift), // a press is set in one update only
    };
  }

  /** @param {State} state */
  #build({ Obstacles, Ships }) {
    this.add.rectangle(margin, margin, field.width * unit, field.height * unit).setOrigin(0).setStrokeStyle(2, 0x5b8cff);
    for (const { Min, Max } of Obstacles) {
      this.add.rectangle(...place(Min), (Max.X - Min.X) * unit, (Max.Y - Min.Y) * unit, 0x2a2f66).setOrigin(0, 1);
    }
    this.#ships = Ships.map((_, seat) => this.add.triangle(0, 0, 0, 0, 30, 11, 0, 22, colors[seat % colors.length]));
    this.#labels = Ships.map(() => this.add.text(0, 0, "", { font: "13px sans-serif" }).setOrigin(0.5, 2.2));
  }

  /** @param {State} state */
  #moveShips({ Ships, Names }) {
    Ships.forEach(({ Pos, Heading, Health, Score, Away }, seat) => {
      this.#ships[seat].setVisible(Health > 0).setPosition(...place(Pos)).setRotation(-Heading).setAlpha(Away ? 0.3 : 1);
      this.#labels[seat].setVisible(Health > 0).setPosition(...place(Pos)).setText(`${Names[seat]}: ${Score}`);
    });
  }

  /** Keeps one game object for each row of a table. @param {State} state */
  #moveShots({ Shots }) {
    for (const [id, dot] of this.#shots) {
      if (Shots.has(id)) continue;
      dot.destroy();
      this.#shots.delete(id);
    }
    for (const [id, { Pos, Owner }] of Shots) {
      const dot = this.#shots.get(id) ?? this.add.circle(0, 0, 4);
      this.#shots.set(id, dot.setPosition(...place(Pos)).setFillStyle(colors[Owner % colors.length]));
    }
  }

  /** @param {Vec2} at */
  #flash(at) {
    const ring = this.add.circle(...place(at), 8).setStrokeStyle(2, 0xffffff);
    this.tweens.add({ targets: ring, scale: 4, alpha: 0, duration: 300, onComplete: () => ring.destroy() });
  }
}
