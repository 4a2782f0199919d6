// The arena's state, as the page gives it.

import type * as instep from "../../../internal/tools/page/static/instep";

export type Controls = instep.Controls;
export type Scene = instep.Scene<{ Ships: Ship[]; Names: string[]; Shots: Map<number, Shot>; Obstacles: { Min: Vec; Max: Vec }[] }>;
export type Vec = { X: number; Y: number };
export type Shot = { Owner: number; Pos: Vec; Vel: Vec };
export type Ship = Shot & { Away: boolean } & Record<
    "Heading" | "Health" | "Score" | "WindUp" | "Dash" | "Recharge" | "Stun" | "Shield" | "Respawn",
    number
  >;
