// Polls /v1/status and draws it. Names come from players, so they are only ever set as text.

/**
 * @typedef {{seat: number, player: string, presence: string, connected: boolean, ready: boolean, flagged: boolean,
 *   rtt_ms: number, loss: number, bytes_sent: number, bytes_received: number}} Seat
 * @typedef {{started: boolean, paused: boolean, disputed: boolean, tick: number, spectators: number, players: Seat[]}} Live
 * @typedef {{id: string, instance: string, game: string, version: string, mode: string, simulate: string, seats: number,
 *   outcome?: {ending: string}, live?: Live}} Match
 * @typedef {{draining: boolean, running: number, players: number, spectators: number, bytes_sent: number, bytes_received: number,
 *   dropped_packets: number, desyncs: number, turns: number, lateness_ms: number, matches: Match[], next?: string}} Status
 */

/**
 * A figure with a graph. Its scale goes up to at least `floor`, so that noise looks flat.
 * @template T
 * @typedef {{title?: string, floor: number, format: (n: number) => string, read: (now: T, before: T, seconds: number) => number}} Figure
 */

const pollMS = 1000, history = 120, pageSize = 25;

/** @type {(n: number) => string} */
const count = n => Math.round(n).toLocaleString("en");
/** @type {(n: number) => string} */
const millis = n => `${n.toFixed(n < 10 ? 1 : 0)} ms`;
/** @type {(n: number) => string} */
const bytes = n => n < 1e6 ? `${(n / 1e3).toFixed(n < 1e5 ? 1 : 0)} kB/s` : `${(n / 1e6).toFixed(1)} MB/s`;

/** @type {Figure<{bytes_sent: number}>} */
const sent = { title: "Sent", floor: 5e3, format: bytes, read: (a, b, s) => (a.bytes_sent - b.bytes_sent) / s };
/** @type {Figure<{bytes_received: number}>} */
const received = { title: "Received", floor: 5e3, format: bytes, read: (a, b, s) => (a.bytes_received - b.bytes_received) / s };

/** @type {Figure<Status>[]} */
const serverFigures = [
  { title: "Matches", floor: 5, format: count, read: a => a.running },
  { title: "Players", floor: 10, format: count, read: a => a.players },
  { title: "Spectators", floor: 10, format: count, read: a => a.spectators },
  { title: "Tick lateness", floor: 5, format: millis, read: (a, b) => (a.lateness_ms - b.lateness_ms) / (a.turns - b.turns) },
  sent,
  received,
  { title: "Dropped packets", floor: 10, format: n => `${count(n)}/s`, read: (a, b, s) => (a.dropped_packets - b.dropped_packets) / s },
  { title: "Desyncs so far", floor: 5, format: count, read: a => a.desyncs },
];

/** @type {Figure<Seat>[]} */
const seatFigures = [
  { floor: 100, format: millis, read: a => a.rtt_ms },
  { floor: 10, format: n => `${n.toFixed(1)}%`, read: a => 100 * a.loss },
  sent,
  received,
];

/** @type {(selector: string, root?: ParentNode) => HTMLElement} */
const find = (selector, root = document) => /** @type {HTMLElement} */ (root.querySelector(selector));

/** @type {(id: string) => HTMLElement} */
const stamp = id => find("*", document.importNode(/** @type {HTMLTemplateElement} */ (find(`#${id}`)).content, true));

/**
 * Adds a graph of each figure to a parent, and returns the function that feeds them.
 * @template T
 * @param {HTMLElement} parent
 * @param {string} template
 * @param {Figure<T>[]} figures
 * @returns {(sample: T) => void}
 */
function graphs(parent, template, figures) {
  const views = figures.map(figure => {
    const element = parent.appendChild(stamp(template));
    element.querySelector("h2")?.append(figure.title ?? "");
    return { figure, element, values: /** @type {number[]} */ ([]) };
  });
  /** @type {T | undefined} */
  let before;
  let then = 0;
  return sample => {
    const now = performance.now();
    for (const { figure, element, values } of views) {
      const value = Math.max(0, figure.read(sample, before ?? sample, (now - then) / 1000) || 0); // counters restart
      if (before && values.push(value) > history) values.shift();
      const top = Math.max(figure.floor, ...values), step = 100 / Math.max(values.length - 1, 15);
      find("output", element).textContent = figure.format(value);
      find("polyline", element).setAttribute("points", values.map((v, i) => `${100 - (values.length - 1 - i) * step},${20 - 19 * v / top}`).join(" "));
    }
    [before, then] = [sample, now];
  };
}

/**
 * Returns a function that keeps one child of a parent for each item, so that a child keeps its history.
 * @template T
 * @param {HTMLElement} parent
 * @param {string} template
 * @param {(item: T) => string} key
 * @param {(element: HTMLElement) => (item: T) => void} view
 * @returns {(items: T[]) => void}
 */
function list(parent, template, key, view) {
  /** @type {Map<string, {element: HTMLElement, show: (item: T) => void}>} */
  const rows = new Map();
  return items => {
    const wanted = new Set(items.map(key));
    for (const [name, row] of rows) {
      if (!wanted.has(name) && rows.delete(name)) row.element.remove();
    }
    items.forEach((item, i) => {
      let row = rows.get(key(item));
      if (!row) {
        const element = parent.insertBefore(stamp(template), parent.children[i] ?? null);
        rows.set(key(item), row = { element, show: view(element) });
      }
      row.show(item);
    });
  };
}

/** @type {(root: HTMLElement, state: string) => void} */
function showState(root, state) {
  const label = find(".state", root);
  label.textContent = label.dataset.state = state;
}

/** @type {(seat: Seat) => string} */
function seatState(seat) {
  if (seat.flagged) return "flagged";
  if (seat.connected) return seat.ready ? "connected" : "loading";
  return seat.presence === "empty" ? "expected" : seat.presence === "left" ? "left" : "away";
}

/** @type {(match: Match) => string} */
function matchState({ outcome, live }) {
  if (outcome) return outcome.ending;
  if (!live) return "not answering";
  return live.disputed ? "disputed" : live.paused ? "paused" : live.started ? "playing" : "waiting";
}

/** @type {(element: HTMLElement) => (seat: Seat) => void} */
function seatView(element) {
  const plot = graphs(element, "cell", seatFigures);
  return seat => {
    find(".seat", element).textContent = String(seat.seat);
    find(".player", element).textContent = find(".player", element).title = seat.player;
    showState(element, seatState(seat));
    element.classList.toggle("absent", !seat.connected);
    plot(seat);
  };
}

/** @type {(element: HTMLElement) => (match: Match) => void} */
function matchView(element) {
  const showSeats = list(find("tbody", element), "seat", (/** @type {Seat} */ s) => `${s.seat} ${s.player}`, seatView);
  return match => {
    const { live } = match, about = [`${match.game} ${match.version}`, match.mode, `simulate ${match.simulate}`];
    if (live) {
      about.push(`${live.players.filter(s => s.connected).length} of ${match.seats} seats`, `tick ${count(live.tick)}`);
      if (live.spectators) about.push(`${count(live.spectators)} watching`);
      showSeats(live.players);
    }
    find(".id", element).textContent = match.id;
    find(".about", element).textContent = about.join(" · ");
    showState(element, matchState(match));
  };
}

const showServer = graphs(find("#tiles"), "tile", serverFigures);
const showMatches = list(find("#matches"), "match", (/** @type {Match} */ m) => m.instance, matchView);
let after = "", next = "";

async function refresh() {
  const token = sessionStorage.getItem("instep-token");
  const answer = await fetch(`../v1/status?${new URLSearchParams({ after, limit: String(pageSize) })}`, {
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    signal: AbortSignal.timeout(10_000),
  });
  const body = await answer.json(), locked = answer.status === 401 || answer.status === 403 && token !== null;
  find("#login").hidden = !locked;
  find("#main").hidden = !answer.ok;
  if (!answer.ok) {
    find("#notice").textContent = locked && !token ? "" : body.error;
    return;
  }
  const status = /** @type {Status} */ (body);
  next = status.next ?? "";
  find("#notice").textContent = status.draining ? "Draining: this server takes no new matches." : "";
  find("#empty").hidden = status.running > 0;
  find("#first").hidden = !after;
  find("#next").hidden = !next;
  showServer(status);
  showMatches(status.matches);
}

/** Asks nothing while it waits for a token, which would only count as refusals. */
async function poll() {
  await refresh().catch(() => { find("#notice").textContent = "The server does not answer. Trying again…"; });
  if (find("#login").hidden) setTimeout(poll, pollMS);
}

find("#node").textContent = location.host;
find("#first").onclick = () => { after = ""; };
find("#next").onclick = () => { after = next; };
find("#login").onsubmit = event => {
  event.preventDefault();
  sessionStorage.setItem("instep-token", /** @type {HTMLInputElement} */ (find("#token")).value.trim());
  find("#login").hidden = true;
  poll();
};
poll();
