// @ts-check
// A hundred Colyseus clients, each of which sends an input a tick. The arguments are the game and the server's URL.
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "@colyseus/sdk";
import { answer, randomTurn, rooms, seats, tickRate } from "./child.js";

const [game, url] = process.argv.slice(2);
const inputRate = game === "world" ? 30 : tickRate;
const counts = { States: 0, Down: { Bytes: 0 } };

async function join() {
  const room = await new Client(url).joinOrCreate(game);
  room.onStateChange(() => counts.States++);
  const { ws } = /** @type {{ws: WebSocket}} */ (/** @type {unknown} */ (room.connection.transport));
  ws.addEventListener("message", (event) => (counts.Down.Bytes += event.data.byteLength));
  const input = Uint8Array.of(90);
  const play = () => {
    if (Math.random() * inputRate < 1) input[0] = randomTurn() + 90;
    room.sendBytes(0, input);
  };
  setTimeout(() => setInterval(play, 1000 / inputRate), 1000 * Math.random());
}

// The first of a room makes it, and then the others join together.
const size = game === "world" ? rooms * seats : seats;
for (let joined = 0; joined < rooms * seats; joined += size) {
  await join();
  await Promise.all(Array.from({ length: size - 1 }, join));
}
// The first states fill the views, and are not to be measured.
const settled = counts.States + 10 * rooms * seats;
while (counts.States < settled) await sleep(100);
answer(() => counts);
