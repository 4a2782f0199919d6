// The battle arena's state, as the page gives it.

import type * as instep from "../../../internal/tools/page/static/instep";

export type Controls = instep.Controls;
export type Scene = instep.Scene<State>;
export type State = { Units: Map<number, Unit>; Kills: number[]; Names: string[]; Now: number; Field: { Forest: boolean[][] } };
export type Vec = { X: number; Y: number };
export type Unit = { Walker: { Pos: Vec; Goal: Vec }; Aim: Vec; Bot: boolean } & Record<
  "Kind" | "Team" | "Owner" | "Health" | "Target" | "Reloaded" | "Returns" | "BlastLands" | "BlastReady",
  number
>;
