// @ts-check
// The world of ../world.go on Colyseus, with a StateView for each client. The argument is the
// type of the fields: float32 or int16. Sight has instep's margin, and is found with a grid.
import { createServer } from "node:http";
import { Room, Server } from "@colyseus/core";
import { Encoder, StateView, schema, t } from "@colyseus/schema";
import { WebSocketTransport } from "@colyseus/ws-transport";
import { answer, randomTurn } from "./child.js";

const seats = 100, walkers = 2000, items = 8000, side = 500, tickRate = 30, stateRate = 20;
const near = 60, margin = 1.25 * near, cell = 30, cells = Math.ceil(side / cell);

const narrow = process.argv[2] === "int16";
const field = () => (narrow ? t.int16() : t.float32());
const Walker = schema({ x: field(), y: field(), heading: field() }, "Walker");
const Item = schema({ x: field(), y: field(), kind: t.uint8() }, "Item");
const World = schema({ walkers: t.map(Walker).view(), items: t.map(Item).view() }, "World");
Encoder.BUFFER_SIZE = 8 << 20;

/** @param {number} v a coordinate */
const coded = (v) => (narrow ? Math.round((v - side / 2) * 64) : v);

/** @typedef {{x: number, y: number, heading: number, turn: number, shown: any, seenBy: Uint8Array}} Thing */

class WorldRoom extends Room {
  maxClients = seats;
  patchRate = 1000 / stateRate;
  seatReservationTimeout = 60;
  state = new World();
  /** The game waits for all seats, since a busy room would make the last joins time out. */
  playing = false;
  /** @type {Thing[]} */
  things = [];
  /** @type {Thing[][]} what each seat sees */
  sights = Array.from({ length: seats }, () => []);
  /** @type {Thing[][]} */
  grid = Array.from({ length: cells * cells }, () => []);

  onCreate() {
    for (let i = 0; i < walkers + items; i++) {
      const x = side * Math.random(), y = side * Math.random(), place = { x: coded(x), y: coded(y) };
      const shown = i < walkers ? new Walker({ ...place, heading: 0 }) : new Item({ ...place, kind: i % 16 });
      this.things.push({ x, y, heading: 360 * Math.random(), turn: 0, shown, seenBy: new Uint8Array(seats) });
      (i < walkers ? this.state.walkers : this.state.items).set(String(i), /** @type {any} */ (shown));
    }
    this.onMessageBytes(0, (client, input) => {
      this.things[this.clients.indexOf(client)].turn = input[0] - 90;
    });
    this.setTimestep(() => this.playing && this.walk(), 1000 / tickRate);
  }

  /** @param {import("@colyseus/core").Client} client */
  onJoin(client) {
    client.view = new StateView();
    this.playing = this.clients.length === seats;
  }

  walk() {
    for (let i = 0; i < walkers; i++) {
      const w = this.things[i];
      if (i >= seats && Math.random() * tickRate < 1) w.turn = randomTurn();
      w.heading = (w.heading + w.turn / tickRate + 360) % 360;
      const x = w.x + (5 / tickRate) * Math.cos((w.heading * Math.PI) / 180);
      const y = w.y + (5 / tickRate) * Math.sin((w.heading * Math.PI) / 180);
      if (Math.min(x, y) >= 0 && Math.max(x, y) < side) {
        w.x = x;
        w.y = y;
      } else {
        w.heading = (w.heading + 180) % 360;
      }
      w.shown.x = coded(w.x);
      w.shown.y = coded(w.y);
      w.shown.heading = narrow ? Math.round((w.heading * 256) / 360) : w.heading;
    }
  }

  onBeforePatch() {
    if (!this.playing) return;
    for (const things of this.grid) things.length = 0;
    for (const thing of this.things) this.grid[Math.floor(thing.y / cell) * cells + Math.floor(thing.x / cell)].push(thing);
    this.clients.forEach((client, seat) => client.view && this.look(seat, client.view));
  }

  /**
   * @param {number} seat
   * @param {StateView} view
   */
  look(seat, view) {
    const eye = this.things[seat], sight = this.sights[seat];
    const within = (/** @type {Thing} */ thing, /** @type {number} */ d) => (thing.x - eye.x) ** 2 + (thing.y - eye.y) ** 2 <= d * d;
    let kept = 0;
    for (const thing of sight) {
      if (within(thing, margin)) {
        sight[kept++] = thing;
      } else {
        thing.seenBy[seat] = 0;
        view.remove(thing.shown);
      }
    }
    sight.length = kept;
    const cellOf = (/** @type {number} */ v) => Math.min(Math.max(Math.floor(v / cell), 0), cells - 1);
    for (let y = cellOf(eye.y - near); y <= cellOf(eye.y + near); y++) {
      for (let x = cellOf(eye.x - near); x <= cellOf(eye.x + near); x++) {
        for (const thing of this.grid[y * cells + x]) {
          if (!within(thing, near) || thing.seenBy[seat]) continue;
          thing.seenBy[seat] = 1;
          sight.push(thing);
          view.add(thing.shown);
        }
      }
    }
  }
}

const http = createServer();
const server = new Server({ transport: new WebSocketTransport({ server: http, pingInterval: 0 }), greet: false });
server.define("world", WorldRoom);
await server.listen(0, "127.0.0.1");
const { port } = /** @type {import("node:net").AddressInfo} */ (http.address());
answer(() => ({ Addr: `ws://127.0.0.1:${port}` }));
