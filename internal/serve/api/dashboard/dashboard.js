// Polls /v1/status and draws it. Names come from players, so they are only ever set as text.

import { Refusal, request, signIn, signOut, token } from "./server.js";
import { find, graphs, list, stamp } from "./widgets.js";

/**
 * @typedef {{seat: number, player: string, presence: string, connected: boolean, ready: boolean, flagged: boolean,
 *   rtt_ms: number, loss: number, bytes_sent: number, bytes_received: number}} Seat
 * @typedef {{started: boolean, paused: boolean, disputed: boolean, refereed: boolean, tick: number, spectators: number, players: Seat[]}} Live
 * @typedef {{seat: number, tick: number, field: string, got: string, want: string, repaired: boolean}} Desync
 * @typedef {{ending: string, tick: number, reason?: string, decided_by?: string, witnesses?: number, referee?: string}} Outcome
 * @typedef {{id: string, instance: string, game: string, version: string, mode: string, simulate: string, seats: number,
 *   outcome?: Outcome, ended?: string, live?: Live, players?: string[], desyncs?: Desync[]}} Match
 * @typedef {{draining: boolean, running: number, players: number, spectators: number, bytes_sent: number, bytes_received: number,
 *   dropped_packets: number, desyncs: number, turns: number, lateness_ms: number, matches: Match[], next?: string,
 *   warning?: string, replays: boolean, recent: Match[], found?: Match}} Status
 */

/** @template T @typedef {import("./widgets.js").Figure<T>} Figure */

const pollMS = 1000, staleMS = 3000, pageSize = 25;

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

/** Says who decided an outcome, or why there is no result. @type {(outcome: Outcome, seats: number) => string} */
function explain({ ending, tick, reason, decided_by, witnesses, referee }, seats) {
  const parts = [reason || (ending === "abandoned" ? "no player was connected" : "")];
  if (ending === "finished" && decided_by) parts.push(decided_by === "vote" ? `by the vote of ${witnesses ?? 0} of ${seats} seats` : `by the ${decided_by}`);
  if (referee) parts.push(`the referee was ${referee}`);
  return [...parts, `tick ${count(tick)}`].filter(Boolean).join(" · ");
}

/** @type {(root: HTMLElement, desyncs?: Desync[]) => void} */
function showDesyncs(root, desyncs = []) {
  const lines = desyncs.map(d => `Desync of seat ${d.seat} at tick ${count(d.tick)}${d.field && `: ${d.field} is ${d.got}, want ${d.want}`}${d.repaired ? "" : " (not repaired)"}`);
  const parent = find(".desyncs", root);
  if (parent.textContent === lines.join("")) return; // so that a selection survives
  parent.replaceChildren(...lines.map(textContent => Object.assign(document.createElement("li"), { textContent })));
}

/** @type {(selector: string) => HTMLInputElement} */
const field = selector => /** @type {HTMLInputElement} */ (find(selector));

/** Asks the operator, and gives the reason that was typed, or null for no. @type {(question: string, verb: string) => Promise<string | null>} */
function confirmed(question, verb) {
  const dialog = /** @type {HTMLDialogElement} */ (find("#confirm")), reason = field("#reason");
  find("p", dialog).textContent = question;
  find(".danger", dialog).textContent = verb;
  reason.hidden = verb !== "Abort";
  reason.value = dialog.returnValue = "";
  dialog.showModal();
  return new Promise(resolve => { dialog.onclose = () => resolve(dialog.returnValue ? reason.value : null); });
}

/** Shows how a request of the operator's went. @type {(work: Promise<unknown>, success: string) => Promise<void>} */
async function report(work, success) {
  find("#done").textContent = await work.then(() => success, error => `That failed: ${error.message}`);
  poll();
}

/** @type {(id: string, action: string) => string} */
const route = (id, action) => `matches/${encodeURIComponent(id)}/${action}`;

/** A link could not carry the token, so the file is fetched first. @type {(id: string) => Promise<void>} */
async function download(id) {
  const file = await (await request(route(id, "replay"), { timeoutMS: 600_000 })).blob();
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: `${id}.replay` });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** @type {(root: HTMLElement, id: string) => void} */
function showReplayButton(root, id) {
  const button = find(".replay", root);
  button.hidden = !replays;
  button.onclick = () => report(download(id), `Downloaded the replay of ${id}.`);
}

/** @type {(element: HTMLElement) => (seat: Seat & {match: Match}) => void} */
function seatView(element) {
  const plot = graphs(element, "cell", seatFigures), kick = find(".kick", element.appendChild(stamp("kick")));
  return seat => {
    const { player, match } = seat;
    find(".seat", element).textContent = String(seat.seat);
    find(".player", element).textContent = find(".player", element).title = player;
    showState(element, seatState(seat));
    element.classList.toggle("absent", !seat.connected);
    plot(seat);
    kick.hidden = !!match.outcome;
    kick.onclick = async () => {
      if (await confirmed(`Remove ${player} from ${match.id}?`, "Kick") !== null) report(request(route(match.id, "kick"), { body: { player } }), `Kicked ${player}.`);
    };
  };
}

/** @type {(element: HTMLElement) => (match: Match) => void} */
function matchView(element) {
  const showSeats = list(find("tbody", element), "seat", s => `${s.seat} ${s.player}`, seatView);
  return match => {
    const { id, live } = match, about = [`${match.game} ${match.version}`, match.mode, `simulate ${match.simulate}`];
    if (live) {
      about.push(`${live.players.filter(s => s.connected).length} of ${match.seats} seats`, `tick ${count(live.tick)}`);
      if (live.refereed) about.push("with a referee");
      if (live.spectators) about.push(`${count(live.spectators)} watching`);
      showSeats(live.players.map(seat => ({ ...seat, match })));
    }
    find(".id", element).textContent = id;
    find(".about", element).textContent = about.join(" · ");
    showState(element, matchState(match));
    showDesyncs(element, match.desyncs);
    showReplayButton(element, id);
    find(".abort", element).onclick = async () => {
      const reason = await confirmed(`End ${id} now, with no result?`, "Abort");
      if (reason !== null) report(request(route(id, "abort"), { body: { reason: reason || "aborted by an operator" } }), `Aborted ${id}.`);
    };
  };
}

/** @type {(element: HTMLElement) => (match: Match) => void} */
const outcomeView = element => ({ id, outcome, ended, seats, players = [], desyncs }) => {
  find(".time", element).textContent = ended ? new Date(ended).toLocaleString([], { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", second: "2-digit", hour12: false }) : "";
  find(".id", element).textContent = find(".id", element).title = id;
  showState(element, outcome?.ending ?? "running");
  find(".why span", element).textContent = outcome ? explain(outcome, seats) : "it is not on this server";
  find(".players", element).textContent = find(".players", element).title = players.join(", ");
  showDesyncs(element, desyncs);
  showReplayButton(element, id);
};

const showServer = graphs(find("#tiles"), "tile", serverFigures);
const showMatches = list(find("#matches"), "match", m => m.instance, matchView);
const showOutcomes = list(find("#outcomes tbody"), "outcome", m => m.instance, outcomeView);
let after = "", next = "", replays = false;
let shownAt = 0; // when the figures came
let polls = 0, timer = 0;

/** @type {(status: Status, search: string) => void} */
function show(status, search) {
  const running = status.matches.filter(m => !m.outcome), outcomes = status.found ? [status.found, ...status.recent] : status.recent;
  [next, replays, shownAt] = [status.next ?? "", status.replays, Date.now()];
  find("#notice").textContent = [status.draining && "Draining: this server takes no new matches.", status.warning && `Warning: ${status.warning}.`].filter(Boolean).join(" ");
  find("#main").hidden = false;
  find("#main").classList.remove("stale");
  find("#empty").hidden = running.length > 0;
  find("#empty").textContent = search ? "No running match has that in its ID or a player's." : "No match is running here. One appears when a player joins, or the backend makes it.";
  find("#none").hidden = outcomes.length > 0;
  find("#none").textContent = search ? "No recent match has that in its ID or a player's. An older one is found by its whole ID." : "No match has ended yet.";
  find(".card").hidden = outcomes.length === 0;
  find("#first").hidden = !after;
  find("#next").hidden = !next;
  showServer(status);
  showMatches(running);
  showOutcomes(outcomes);
}

/** @type {(why: string) => void} */
function showStale(why) {
  find("#main").classList.add("stale");
  find("#notice").textContent = `${why} Trying again…${shownAt ? ` These figures are stale: they are from ${new Date(shownAt).toLocaleTimeString()}.` : ""}`;
}

/** Stops polling until there is a token, since each request would only count as a refusal. @type {(why: string) => void} */
function askForToken(why) {
  polls++;
  clearTimeout(timer);
  signOut();
  showMatches([]);
  showOutcomes([]);
  find("#main").hidden = find("#sign-out").hidden = true;
  find("#login").hidden = false;
  find("#notice").textContent = field("#token").value = "";
  find("#refusal").textContent = why;
  find("#token").focus();
}

/** Asks now, and then again and again. A later call takes over from an earlier one. */
async function poll() {
  const own = ++polls, search = field("#search").value.trim(), signedIn = token() !== null;
  const slow = setTimeout(() => own === polls && showStale("The server is slow to answer."), staleMS);
  clearTimeout(timer);
  find("#sign-out").hidden = !signedIn;
  try {
    const status = await (await request(`status?${new URLSearchParams({ after, search, limit: String(pageSize) })}`, {})).json();
    if (own === polls) show(status, search);
  } catch (error) {
    if (own !== polls) return;
    if (!(error instanceof Refusal)) showStale("The server does not answer.");
    else if (error.status === 401 || error.status === 403 && signedIn) askForToken(signedIn ? `The server refuses the token: ${error.message}.` : "");
    else showStale(`The server says: ${error.message}.`);
  } finally {
    clearTimeout(slow);
  }
  if (own === polls) timer = setTimeout(poll, pollMS);
}

/** @type {(id: string) => void} */
function turnTo(id) {
  after = id;
  poll();
}

find("#node").textContent = location.host;
find("#first").onclick = find("#search").oninput = () => turnTo("");
find("#next").onclick = () => turnTo(next);
find("#sign-out").onclick = () => askForToken("");
find("#login").onsubmit = event => {
  event.preventDefault();
  const problem = find("#refusal").textContent = signIn(field("#token").value.trim());
  if (problem) return;
  find("#login").hidden = true;
  poll();
};
poll();
