// Starts a game's WebAssembly, and calls the Go objects in it. The Go side is package browser.

/** The version of those calls. */
const version = 1;

export class InstepError extends Error {
  name = "InstepError";
  /** @type {import("./types").Outcome | null} */ outcome = null;

  /** @param {import("./types").ErrorCode} code @param {string} message */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** @typedef {(handle: number, method: string, ...args: unknown[]) => any} Call */
/** @typedef {{call: Call, memory: WebAssembly.Memory, codes: import("./types").ErrorCode[]}} Engine */

/**
 * @param {string | URL | BufferSource} wasm
 * @param {string | URL} [runtime] wasm_exec.js
 * @returns {Promise<GoObject>} the program, which opens its games
 */
export async function startEngine(wasm, runtime) {
  const here = globalThis.document?.baseURI ?? globalThis.location?.href;
  const url = typeof wasm === "string" || wasm instanceof URL ? new URL(wasm, here) : null;
  const loader = runtime ? new URL(runtime, here) : new URL("wasm_exec.js", url ?? here);
  const [module] = await Promise.all([
    url ? download(url) : WebAssembly.compile(/** @type {BufferSource} */ (wasm)),
    import(/* @vite-ignore */ /* webpackIgnore: true */ loader.href),
  ]);

  const go = new (Reflect.get(globalThis, "Go"))();
  const instance = await WebAssembly.instantiate(module, go.importObject);
  /** @type {[number, Call]} */
  const [theirs, call] = await new Promise((resolve, reject) => {
    Reflect.set(globalThis, "instepReady", (/** @type {[number, Call]} */ ...ready) => resolve(ready));
    go.run(instance).then(() => reject(new InstepError("failed", "the game's main ended before it called cli.Main")), reject);
  });
  if (theirs !== version) throw new InstepError("version", "the WebAssembly and the JavaScript package are from different versions of instep: run build web again, and update the package");
  return new GoObject({ call, memory: /** @type {WebAssembly.Memory} */ (instance.exports.mem), codes: [] }, 0);
}

/** @param {URL} url */
async function download(url) {
  const response = await fetch(url);
  const type = response.headers.get("Content-Type") ?? "";
  if (!response.ok || type.startsWith("text/html")) {
    throw new InstepError("failed", `there is no WebAssembly at ${url} (HTTP ${response.status}): write it there with build web`);
  }
  // Streaming is faster, and needs a type that not every host sends.
  return type === "application/wasm" ? WebAssembly.compileStreaming(response) : WebAssembly.compile(await response.arrayBuffer());
}

/** A game, a client or a replay on the Go side. */
export class GoObject {
  /** @type {number | null} */ #handle;

  /** @param {Engine} engine @param {number} handle */
  constructor(engine, handle) {
    this.engine = engine;
    this.#handle = handle;
  }

  /** Calls a method, and returns its result or its error. @param {string} method @param {unknown[]} args */
  attempt(method, ...args) {
    if (this.#handle === null) return new InstepError("closed", "it is closed");
    const result = this.engine.call(this.#handle, method, ...args);
    if (result instanceof Promise) return result.catch((error) => Promise.reject(this.#errorOf(error)));
    return result instanceof Error ? this.#errorOf(result) : result;
  }

  /** Calls a method, and throws its error. @param {string} method @param {unknown[]} args */
  call(method, ...args) {
    const result = this.attempt(method, ...args);
    if (result instanceof Error) throw result;
    return result;
  }

  /** Calls a method that returns another object. @param {string} method @param {unknown[]} args */
  open(method, ...args) {
    return new GoObject(this.engine, this.call(method, ...args));
  }

  /**
   * Calls a method that returns an image, and reads it where it lies in Go's memory.
   * @param {import("./read.js").Reader} reader @param {string} method @param {unknown[]} args
   */
  read(reader, method, ...args) {
    const address = this.call(method, ...args);
    return address === 0 ? null : reader(new DataView(this.engine.memory.buffer, address));
  }

  /** Lets Go free the object. */
  release() {
    this.attempt("release");
    this.#handle = null;
  }

  /** @param {Error} error */
  #errorOf(error) {
    return new InstepError(this.engine.codes[Reflect.get(error, "code")] ?? "failed", error.message);
  }
}
