// The page of `demo` and `replay watch`: the game, with a panel that shows the netcode at work.

import { byId, inputById, write } from "../page/dom.js";
import { notice, showError, showStatus } from "../page/notice.js";
import { loadScreen, runFrames } from "../page/screen.js";
import { Drills } from "./drills.js";
import { Graphs } from "./graphs.js";
import { LinkPanel } from "./link.js";
import * as panel from "./panel.js";
import { showTree } from "./tree.js";
import { Viewer } from "./viewer.js";

/** @import { Client, Game, Mode, Options, Stats, Status } from "../lib/types" */
/** @import { Screen } from "../page/screen.js" */

/** @typedef {{mode: Mode, replay: boolean, presets: import("./link.js").Preset[]}} LabSettings What page.json has for this page. */
/** @typedef {Omit<Status, "seat"> & Stats & {tick: number, seat: number}} Report How a live match stands. A spectator's seat is 255. */

const query = new URLSearchParams(location.search);
const treeEvery = 200; // ms
const animals = ["Otter", "Falcon", "Lynx", "Heron", "Gecko", "Orca", "Ibex", "Wren", "Koi", "Moth"];

class Lab {
  /** @type {Client | null} It keeps its seat while a replay is shown. */ client = null;
  /** @type {Report | null} null unless the client is shown */ report = null;
  match = "";
  role = query.has("spectate") ? "spectate" : "play";
  player = query.get("name") || (sessionStorage.player ??= `${animals[Math.floor(Math.random() * 10)]}${Math.floor(10 + Math.random() * 90)}`);
  #live = false; // the client is shown
  #full = false; // so the player spectates
  #lastTree = 0;
  #opening = Promise.resolve();
  #graphs = new Graphs();
  #options = /** @type {Options} */ ({ transport: query.get("transport") });
  #game;
  #settings;
  #viewer;
  #link;
  #drills;

  /** @param {Game} game @param {LabSettings} settings @param {Screen} screen */
  constructor(game, settings, screen) {
    this.#game = game;
    this.#settings = settings;
    this.screen = screen;
    this.mode = panel.modeNamed(query.get("mode") ?? "") ?? settings.mode;
    this.#viewer = new Viewer(screen);
    this.#link = new LinkPanel(settings.presets, (link) => this.client?.status().error === null && this.client.impair(link));
    this.#drills = new Drills({
      cut: (cut) => this.#link.setCut(cut),
      newDevice: () => this.#newDevice(),
      corrupt: () => this.client?.corrupt(screen.scene ? screen.drawing.corrupt(screen.scene) : "") ?? "",
    });
    panel.onChoice("mode", (mode) => {
      if (mode === this.mode) return;
      query.delete("match");
      this.open(/** @type {Mode} */ (mode), this.role === "replay" ? "play" : this.role);
    });
    panel.onChoice("role", (role) => role !== this.role && this.open(this.mode, role));
  }

  get scene() {
    return this.screen.scene;
  }

  get controls() {
    return this.screen.controls;
  }

  get drawing() {
    return this.screen.drawing;
  }

  /** Starts to play, spectate or watch a replay, once any earlier start is done. @param {Mode} mode @param {string} role */
  open(mode, role) {
    this.#inTurn(async () => {
      const same = mode === this.mode && this.client?.status().error === null && (role === "spectate") === (this.client.seat === null);
      Object.assign(this, { mode, role, report: null });
      this.#live = false;
      this.#viewer.close();
      this.screen.clear();
      panel.showChoices(mode, role);
      panel.showStatus(false, []);
      notice("Connecting…");
      if (role === "replay") return this.#openReplay();
      if (!same) await this.#join();
      this.#live = true;
    });
  }

  /** @param {() => Promise<void>} work */
  #inTurn(work) {
    this.#opening = this.#opening.then(work).catch((error) => notice(error.message, "Try again"));
  }

  async #join() {
    await this.#takeClient()?.close();
    this.match = await (await ask(`match?${new URLSearchParams({ mode: this.mode, id: query.get("match") ?? "" })}`, "POST")).text();
    const request = { ...this.#options, match: this.match, mode: this.mode, player: this.player, spectate: this.role === "spectate" };
    this.#full = false;
    const client = await this.#game.join(location.origin, request).catch((error) => {
      if (error.code !== "full" || request.spectate) throw error;
      [this.role, this.#full] = ["spectate", true];
      return this.#game.join(location.origin, { ...request, spectate: true });
    });
    this.#use(client);
    this.mode = client.ticket.mode; // a match that existed keeps its own
    panel.showChoices(this.mode, this.role);

    // A reload comes back to the same place, and the link leads another player there.
    query.set("mode", this.mode);
    query.delete("spectate");
    const shared = new URLSearchParams(query);
    shared.delete("name");
    byId("second").setAttribute("href", `?${shared}`);
    history.replaceState(null, "", `?${query}${request.spectate ? "&spectate" : ""}`);
  }

  #takeClient() {
    const { client } = this;
    this.client = null;
    return client;
  }

  /** @param {Client} client */
  #use(client) {
    this.client = client;
    this.#link.setCut(false);
  }

  #newDevice() {
    this.#inTurn(async () => {
      const old = this.#takeClient();
      if (!old) return;
      await old.drop();
      this.#use(this.#game.connect(old.ticket, this.#options));
    });
  }

  async #openReplay() {
    const path = this.#settings.replay ? "replay" : `v1/matches/${encodeURIComponent(this.match)}/replay`;
    const file = await (await ask(path)).arrayBuffer();
    const replay = this.#game.openReplay(file);
    this.#viewer.open(replay, !this.#settings.replay);
    byId("state").toggleAttribute("open", true);
    notice("");
    panel.showStatus(true, ["replay", replay.status().match, `${(file.byteLength / 1000).toFixed(1)} kB`]);
  }

  /** @param {number} dt @param {boolean} visible */
  frame(dt, visible) {
    const now = performance.now();
    const client = this.#live ? this.client : null;
    if (client) this.#play(client, dt, visible);
    this.#viewer.frame(dt, visible);
    if (client || !this.report) this.#drills.update(this.report); // "New device" has no client for a moment

    const source = client ?? this.#viewer.replay;
    if (source && visible && now - this.#lastTree > treeEvery && byId("state").hasAttribute("open")) {
      this.#lastTree = now;
      showTree(byId("tree"), source.exactView() ?? {});
    }
  }

  /** @param {Client} client @param {number} dt @param {boolean} visible */
  #play(client, dt, visible) {
    client.autopilot = inputById("autopilot").checked;
    this.screen.overlay = inputById("overlay").checked;
    const status = this.screen.play(client, dt, visible);
    const outcome = status.stage === "over" ? status.outcome : null;
    this.report = { ...status, ...client.stats(), tick: status.ownTick, seat: status.seat ?? 255, outcome };
    this.#graphs.add(this.report, performance.now());
    showStatus(status, this.screen);
    panel.showReport(this.report, this.#full);
  }
}

/** Fetches from the server, and throws what it says if it refuses. @param {string} path @param {string} [method] */
async function ask(path, method) {
  const response = await fetch(path, { method }).catch(() => {
    throw new Error("The server does not answer. Is it still running?");
  });
  if (response.ok) return response;
  const json = response.headers.get("Content-Type")?.includes("json");
  throw new Error(json ? (await response.json()).error : await response.text());
}

/** Reloads, since the server may have been started again with other rules. */
function startAgain() {
  /** @type {Report | null | undefined} */
  const report = Reflect.get(globalThis, "page")?.report;
  if (report?.outcome) query.delete("match");
  else delete sessionStorage.player; // another tab may have its seat
  location.replace(`?${query}`);
}

async function main() {
  byId("again").addEventListener("click", startAgain);
  const { game, screen, drawn, ...loaded } = await loadScreen();
  const settings = /** @type {typeof loaded.settings & LabSettings} */ (loaded.settings);
  document.title = `${game.name} · instep`;
  write(byId("game"), game.name);
  document.body.classList.toggle("file", settings.replay);
  byId("state").toggleAttribute("open", !drawn);
  // After a click on the panel, the keys go to the game again.
  addEventListener("click", ({ detail, target }) => {
    const takesKeys = target instanceof Element && target.matches("select, input[type=number]");
    if (detail > 0 && !takesKeys && getSelection()?.isCollapsed) byId("canvas").focus({ preventScroll: true });
  });

  const page = new Lab(game, settings, screen);
  Object.assign(globalThis, { page }); // for the console: page.scene.state, page.report, page.client
  page.open(page.mode, settings.replay ? "replay" : page.role);
  runFrames((dt, visible) => page.frame(dt, visible));
}

main().catch(showError);
