// The package's entry. types.d.ts documents all of it.

export { InstepError } from "./engine.js";
export { loadGame } from "./game.js";
export { Fixed } from "./read.js";
