// instep in a browser. Times are in milliseconds.

/**
 * Loads a game's WebAssembly, which `build web` writes. `gen typescript` writes State and Input.
 * @param wasm the URL of client.wasm, or its bytes
 */
export function loadGame<State = any, Input = any>(wasm: string | URL | BufferSource, options?: LoadOptions): Promise<Game<State, Input>>;

export interface LoadOptions {
  /** Which game, if the program has several. The default is its first. */
  name?: string;
  /** The URL of Go's wasm_exec.js. By default it is beside the WebAssembly. */
  runtime?: string | URL;
}

export type Mode = "rollback" | "lockstep" | "framesync" | "statesync";

/** A game's rules, and the Go client around them. */
export interface Game<State = any, Input = any> {
  readonly name: string;
  readonly version: string;
  readonly mode: Mode;
  readonly seats: number;
  readonly tickRate: number;
  readonly stateType: Type;
  readonly inputType: Type;

  /** Asks a server for a ticket, and starts to connect. It rejects with an InstepError. */
  join(server: string | URL, request?: Request & Options): Promise<Client<State, Input>>;
  /** Starts to connect with a ticket: the answer of POST /v1/join, as text or parsed. */
  connect(ticket: Ticket | string, options?: Options): Client<State, Input>;
  /** Opens a replay file or a journal, at tick 0. */
  openReplay(file: Uint8Array | ArrayBuffer): Replay<State, Input>;
}

/** Which match to join, and as whom. */
export interface Request {
  /** From your backend, for a server that has a secret. It names the player, and may name the match. */
  token?: string;
  /** It is made if it does not exist. By default, any match with a free seat. */
  match?: string;
  /** The ID that Step gets. By default the server makes one up. */
  player?: string;
  spectate?: boolean;
  /** How far behind the match a spectator watches. */
  delay?: number;
  /** Follows a relayed match as its referee, which a token with that role implies. The client has no seat. */
  referee?: boolean;
  /** It counts if this request makes the match. */
  mode?: Mode;
  /** For the game's Init, if this request makes the match. */
  options?: string | Uint8Array;
  /** Keeps the ticket in sessionStorage, so that the same request after a reload gets the same seat. The default is true. */
  rejoin?: boolean;
}

/** Tunes a client. The defaults are a good choice. */
export interface Options {
  /** Ticks between sampling an input and showing it. */
  inputDelay?: number;
  /** Packets of inputs a second. The default is one a tick. */
  sendRate?: number;
  /** How far behind the newest state StateSync draws what others own. By default it adapts. */
  interpDelay?: number;
  /** Chooses between a quick answer and a smooth picture on an uneven link. The default is "balanced". */
  lean?: "balanced" | "quick" | "smooth";
  /** The time that one update may spend on catching up. The default is 8. */
  catchUpBudget?: number;
  /** Leaves it to the game to call ready when it has loaded. */
  manualReady?: boolean;
  /** By default, the best that works. */
  transport?: "webtransport" | "websocket";
  /** A file from `replay train`, with which Rollback guesses the inputs of others. */
  model?: Uint8Array;
  /** While the game does not call update, as in a hidden tab, the client updates itself. The default is true. */
  keepAlive?: boolean;
}

/** Admits its holder to one seat, from any device, so keep it secret. */
export interface Ticket {
  match: string;
  player: string;
  mode: Mode;
  /** 255 for a spectator. */
  seat: number;
  expires: string;
  [other: string]: unknown;
}

/** What a live match and a replay have in common: all that a renderer needs. */
export interface Source<State = any> {
  /** The state to draw, blended for this instant; null before the first. It is yours to keep. */
  view(): State | null;
  /** The same with no rounding: 64-bit integers are bigint, and a fixed.Num is a Fixed. It is slower. */
  exactView(): object | null;
  /** Every position field of the view. */
  points(): Point[];
  /** Takes the unread events. */
  events(): GameEvent[];
}

/** One seat or spectator in a match. */
export interface Client<State = any, Input = any> extends Source<State> {
  /** null for a spectator. */
  readonly seat: number | null;
  readonly ticket: Ticket;

  /**
   * Samples the input and brings the game up to now. Call it once a frame. It reconnects by itself.
   * Fields that are left out are zero, and numbers are rounded and clamped. A wrong name or type
   * throws a TypeError. Give a press, an order or an amount tagged sum in only one update.
   * @returns null, or an error. All but "input_full" are final. The usual one is "match_over".
   */
  update(input?: Input): InstepError | null;
  /** The newest final state, of the tick `status().final`. In StateSync it is the newest view from the server. */
  confirmed(): State | null;
  /** The newest state that has been simulated, of the tick `status().predicted`. */
  predicted(): State | null;
  points(of?: "view" | "confirmed" | "predicted"): Point[];
  status(): Status;
  stats(): Stats;

  /** Says that the game has loaded, if manualReady is set. */
  ready(): void;
  /** Moves to a new socket at once, as after a change from Wi-Fi to mobile. The client does so itself when the browser comes online. */
  networkChanged(): void;
  /** Asks to pause the match, or to end this seat's pause. The status tells whether the server did. */
  setPaused(paused: boolean): void;
  /** Sends up to 1,000 bytes to some seats, or with none to all the others. It throws past 5 a second, or 20 at once. */
  send(data: string | Uint8Array, ...to: number[]): void;
  /** Sends to exactly these seats. With none, nobody gets the message. */
  sendTo(data: string | Uint8Array, seats: number[]): void;
  /** Takes the unread messages. */
  messages(): Message[];
  /** Leaves the match, so that Step sees the seat as Left. After this only update may be called, and gives "closed". */
  close(): Promise<void>;
  /** Closes without a word to the server, so that the seat is Away and the ticket can take it again. */
  drop(): Promise<void>;

  /** For testing: the game's Bot plays, in place of the input. */
  autopilot: boolean;
  /** For testing: makes the real link worse, both ways. `{}` restores it. */
  impair(link: Impairment): void;
  /** For testing: adds one to a field of the final state, such as "Ships[0].Score", and returns the field. */
  corrupt(field?: string): string;
}

export interface Status {
  stage: "connecting" | "loading" | "waiting" | "catching up" | "playing" | "reconnecting" | "over";
  /** Why the stage is "over". */
  error: InstepError | null;
  match: string;
  player: string;
  mode: Mode;
  seat: number | null;
  tickRate: number;
  /** The tick, with its fraction, at which the view shows this seat's own part. */
  ownTick: number;
  /** The same for all the rest. It differs from ownTick only in StateSync. */
  othersTick: number;
  final: number;
  predicted: number;
  /** The ticks that it has to catch up. */
  behind: number;
  /** The time since the server was last heard. */
  silence: number;
  paused: boolean;
  pausedBy: number | null;
  /** The seats that keep the match from going on: those of a roster that are not ready, or in Lockstep those whose input is late. */
  waitingFor: number[];
  /** A relay's players differ, and none has a majority. */
  disputed: boolean;
  outcome: Outcome | null;
}

/** How a match ended. */
export interface Outcome {
  ending: "finished" | "disputed" | "aborted" | "abandoned";
  tick: number;
  /** Of the last state, in hex, if the match finished. */
  hash: string;
  /** What Step gave to End. */
  result: Uint8Array;
  /** Why it did not finish. */
  reason: string;
}

/** Counts are since the client was made. */
export interface Stats {
  transport: "webtransport" | "websocket" | "";
  rtt: number;
  jitter: number;
  /** The share of its packets that are lost, from 0 to 1. */
  loss: number;
  /** How far behind the server's clock it draws what it does not predict. */
  buffer: number;
  rollbacks: number;
  /** In ticks. */
  maxRollback: number;
  lastRollback: number;
  /** How often the picture stood still, and for how long in all. */
  stalls: number;
  stalled: number;
  /** Inputs that came too late to count. */
  inputsMissed: number;
  /** Orders that were dropped because they had waited past their ttl. */
  ordersExpired: number;
  bytesSent: number;
  bytesReceived: number;
  /** Packets that were forged, repeated or no longer wanted. */
  dropped: number;
  reconnects: number;
  recoveredFrom: "log" | "disk" | "server" | "peer" | "";
  desyncs: number;
  lastDesync: { seat: number; tick: number; field: string; got: string; want: string; repaired: boolean } | null;
}

/** One that Step emitted. Like a state, it has Go's field names. */
export interface GameEvent {
  Kind: number;
  Subject: number;
  Value: number;
  At: { X: number; Y: number; Z: number };
  Tick: number;
  /** The same in each phase. */
  Key: number;
  /** An event comes once as "predicted", and then once as one of the other two. */
  Phase: "predicted" | "confirmed" | "cancelled";
  /** Its tick was passed over and not shown, as after a rejoin. Do not play its sound. After a long outage some events never come. */
  CaughtUp: boolean;
}

export interface Message {
  from: number;
  data: Uint8Array;
  /** The data, read as UTF-8. */
  text: string;
}

/** The value of one position field. */
export interface Point {
  /** The same for one field in every state. */
  key: number;
  /** A seat, or 255. */
  owner: number;
  x: number;
  y: number;
  z: number;
}

export interface Impairment {
  /** Added to the round trip. Each packet takes up to jitter more or less. */
  rtt?: number;
  jitter?: number;
  /** From 0 to 1, in runs of burst packets on average. */
  loss?: number;
  burst?: number;
  /** Bytes a second, behind a queue of so many bytes. */
  up?: number;
  down?: number;
  queue?: number;
  /** Nothing passes for blip, once in each blipEvery. */
  blip?: number;
  blipEvery?: number;
  /** Nothing passes at all. */
  cut?: boolean;
}

/** A recorded match. */
export interface Replay<State = any, Input = any> extends Source<State> {
  /** Moves to a tick, which may have a fraction. A move of up to two seconds forward gives the events on the way. */
  seek(tick: number): void;
  /** Spends some time, by default 4 ms, on comparing these rules with the recording. The status tells what it found. */
  verify(budget?: number): void;
  view(): State;
  status(): ReplayStatus;
  /** Each seat at the tick that is shown. Between two ticks, that is the later one. */
  seats(): SeatInput<Input>[];
  /** The same with no rounding, as in exactView. */
  exactSeats(): SeatInput<object>[];
  close(): void;
}

export interface ReplayStatus {
  match: string;
  mode: Mode;
  tickRate: number;
  tick: number;
  /** The last tick that can be played. */
  last: number;
  /** What the file lacks, if it is cut or its match was still running. Otherwise it is empty. */
  shortfall: string;
  outcome: Outcome | null;
  /** The tick that verify has reached, and how many checksums have matched up to there. */
  checked: number;
  checksums: number;
  /** verify has reached the end, and all matched. */
  verified: boolean;
  /** Where these rules part from the recording, once verify has found that they do. Otherwise it is empty. */
  mismatch: string;
}

export interface SeatInput<Input = any> {
  presence: "empty" | "joined" | "present" | "away" | "left";
  player: string;
  /** Its input never came, so the game was given a guess. */
  missing: boolean;
  input: Input | null;
}

export type ErrorCode =
  | "match_over" // how every match ends, whatever its outcome
  | "version" // the match has another version of the game
  | "kicked"
  | "seat_lost" // a newer connection has taken the seat
  | "input_full" // too many presses and orders are waiting, so this update's were not taken
  | "expired" // the ticket is too old
  | "unreachable"
  | "full"
  | "seated" // the player has a seat, and showed no token or ticket for it
  | "denied" // the token is missing or wrong, or the player is not on the roster
  | "no_match"
  | "closed"
  | "bad_input"
  | "panicked" // the game's code did
  | "failed"; // anything else

export class InstepError extends Error {
  constructor(code: ErrorCode, message: string);
  readonly code: ErrorCode;
  /** How the match ended, if join was refused with "match_over" and the player had a seat in it. */
  readonly outcome: Outcome | null;
}

/** A fixed.Num with all of its 64 bits. */
export class Fixed {
  constructor(raw: bigint);
  /** The number times 2^32. */
  readonly raw: bigint;
  valueOf(): number;
  /** The shortest decimal that stands for this number and no other. */
  toString(): string;
}

/** A Go type, for tools that work with any game. */
export interface Type {
  kind: "bool" | "int" | "uint" | "float" | "num" | "angle" | "struct" | "array" | "slice" | "table" | "string" | "opaque";
  /** Of the field. */
  name?: string;
  offset: number;
  size: number;
  fields?: Type[];
  elem?: Type;
  /** The length of an array. */
  count?: number;
  /** The range of an integer. What is left out is 0. */
  min?: number;
  max?: number;
  const?: boolean;
  press?: boolean;
}
