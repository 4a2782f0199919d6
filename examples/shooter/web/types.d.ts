// The shooter's state, as the page gives it.

import type * as instep from "../../../internal/tools/page/static/instep";

export type Controls = instep.Controls;
export type Canvas = CanvasRenderingContext2D;
export type Scene = instep.Scene<{
  Soldiers: Map<number, Soldier>;
  Grenades: Map<number, Grenade>;
  Crates: Map<number, Crate>;
  Players: { Name: string; Kills: number; Deaths: number }[];
  Score: number[];
  Field: { Boxes: Box[]; Starts: Vec[][] };
}>;
export type Vec = { X: number; Y: number };
export type Box = [Vec, Vec];
export type Soldier = { Pos: Vec; Vel: Vec } & Record<"Owner" | "Face" | "Health" | "Down" | "Reload" | "Grenades", number>;
export type Grenade = { Owner: number; Pos: Vec; Fuse: number };
export type Crate = { Pos: Vec; Kind: number; Refill: number };
