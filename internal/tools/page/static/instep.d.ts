// The types that a game's draw.js meets. docs/guides/browser.md explains them.

import type { GameEvent, Point } from "./lib/types";

export type { GameEvent, Point };

/** What draw.js exports. All of it is optional. */
export interface Drawing {
  /** Names the controls, under the canvas. */
  help?: string;
  /** The same on a touch screen. The default names the stick and the buttons, or else is help. */
  touchHelp?: string;
  /** Labels the touch buttons. The default is "A" and "B". */
  buttons?: { a: string; b: string };
  /** The part of the world to show. The default holds every position seen so far. */
  camera?: Rect | ((scene: Scene) => Rect);
  /** Is called before the first frame of each match or replay, to reset what the drawing remembers. */
  start?(scene: Scene): void;
  /** Draws in the game's own units, with Y up. The default shows positions as dots. */
  draw?(g: CanvasRenderingContext2D, scene: Scene): void;
  /** Draws on top, in CSS pixels from the top left corner. */
  hud?(g: CanvasRenderingContext2D, scene: Scene): void;
  /** Returns this frame's input, by Go field name. Fields left out are zero. */
  input?(controls: Controls, scene: Scene): object;
  /** Names the player in a seat, for the page's own messages. */
  name?(seat: number, scene: Scene): string;
  /** Puts what Step gave to End into words, such as "Ada wins". */
  result?(result: Uint8Array, scene: Scene): string;
  /** Names the field that "Corrupt my state" adds one to. */
  corrupt?(scene: Scene): string;
}

export interface Vec {
  x: number;
  y: number;
}

/** x and y, the bottom left corner, default to 0. */
export interface Rect {
  x?: number;
  y?: number;
  width: number;
  height: number;
}

/** One frame's worth of the match. */
export interface Scene<State = any> {
  /** The game's state, blended for this instant, by Go field name. */
  state: State;
  /** The local seat; null for a spectator or a replay. */
  seat: number | null;
  /** The tick shown, with its fraction. */
  tick: number;
  /** The events since the last frame. */
  events: GameEvent[];
  /** Seconds of play since the last frame: 0 in a paused replay. */
  dt: number;
  /** The sum of dt. */
  time: number;
  /** About how many ticks pass before an input shows. */
  lag: number;
  /** The canvas, in CSS pixels. */
  screen: { width: number; height: number };
  /** The size of a CSS pixel in the game's units. */
  pixel: number;
  /** Every position field. */
  readonly points: Point[];
  /** A CSS colour for a seat. */
  color(seat: number): string;
  /** Writes upright text, centred on a place in the world. size is in CSS pixels. */
  text(text: string, x: number, y: number, style?: { size?: number; color?: string }): void;
}

export interface Button {
  held: boolean;
  /** It went down since the last frame: use this for a field tagged press. */
  pressed: boolean;
  released: boolean;
}

/** Keyboard, mouse, gamepad and touch as one. */
export interface Controls {
  /** WASD, arrows, the left stick or a drag of the thumb: -1 to 1, with Y up. */
  readonly move: Vec;
  /** The right stick. */
  readonly aim: Vec;
  /** Space, the left mouse button, or a gamepad's A or right trigger. */
  readonly a: Button;
  /** Shift, the right mouse button, or a gamepad's B or left trigger. */
  readonly b: Button;
  /** The mouse or a finger, in the game's units; null when it is not on the canvas, unless a drag began there. */
  readonly pointer: (Vec & Button) | null;
  /** A key by its KeyboardEvent.code, such as "KeyR". */
  key(code: string): Button;
}
