// Turns a JavaScript value into the image of an input.

/** @typedef {import("./types").Type} Type */

const utf8 = new TextEncoder();

/** Writes the inputs of one type into a buffer that it reuses. */
export class InputWriter {
  bytes = new Uint8Array(256);
  /** How many of the bytes the last input took. */
  size = 0;
  #view = new DataView(this.bytes.buffer);
  #type;

  /** @param {Type} type */
  constructor(type) {
    this.#type = type;
  }

  /**
   * What is left out is zero, and numbers are rounded and clamped. A wrong name or type is a TypeError.
   * @param {unknown} input
   */
  write(input) {
    this.bytes.fill(0, 0, this.size);
    this.size = 0;
    this.#value(this.#type, input, this.#reserve(this.#type.size), "");
  }

  /** @param {Type} type @param {any} value @param {number} at @param {string} path */
  #value(type, value, at, path) {
    if (value === undefined || value === null) return;
    const isList = Array.isArray(value) || ArrayBuffer.isView(value);
    switch (type.kind) {
      case "struct":
        if (typeof value === "object" && !isList) return this.#fields(type, value, at, path);
        break;
      case "array":
      case "slice":
        if (isList) return this.#items(type, /** @type {unknown[]} */ (value), at, path);
        break;
      case "string":
        if (typeof value === "string") return this.#text(value, at);
        break;
      default:
        if (["number", "boolean", "bigint"].includes(typeof value)) return this.#number(type, value, at);
    }
    const wanted = { struct: "an object", array: "an array", slice: "an array", string: "a string", bool: "a boolean" };
    const got = isList ? "an array" : typeof value === "object" ? "an object" : typeof value === "string" ? JSON.stringify(value) : value;
    throw new TypeError(`${path || "the input"} must be ${Reflect.get(wanted, type.kind) ?? "a number"}, not ${got}`);
  }

  /** @param {Type} type @param {Record<string, unknown>} values @param {number} at @param {string} path */
  #fields({ fields = [] }, values, at, path) {
    for (const name in values) {
      const field = fields.find((f) => f.name === name);
      if (!field) throw new TypeError(`${path || "the input"} has no field "${name}": it has ${fields.map((f) => f.name).join(", ") || "none"}`);
      this.#value(field, values[name], at + field.offset, path ? `${path}.${name}` : name);
    }
  }

  /** @param {Type} type @param {unknown[]} values @param {number} at @param {string} path */
  #items({ kind, count = 0, elem }, values, at, path) {
    const type = /** @type {Type} */ (elem);
    if (kind === "array" && values.length > count) throw new TypeError(`${path} has room for ${count} elements, not ${values.length}`);
    const first = kind === "array" ? at : this.#list(at, values.length, type.size);
    values.forEach((value, i) => this.#value(type, value, first + i * type.size, `${path}[]`));
  }

  /** @param {string} text @param {number} at */
  #text(text, at) {
    const encoded = utf8.encode(text);
    const first = this.#list(at, encoded.length, 1);
    this.bytes.set(encoded, first);
  }

  /** @param {Type} type @param {number | boolean | bigint} value @param {number} at */
  #number({ kind, size, min = 0, max = 0 }, value, at) {
    const x = Number(value) || 0; // not NaN
    if (kind === "bool") return this.#view.setUint8(at, x === 0 ? 0 : 1);
    if (kind === "angle") return this.#view.setUint32(at, Math.round(((x / (2 * Math.PI)) % 1) * 2 ** 32), true);
    if (kind === "num") return this.#wide(x * 2 ** 32, true, at);
    if (size === 8) return this.#wide(typeof value === "bigint" ? value : x, kind === "int", at);
    const clamped = Math.min(Math.max(round(x), min), max);
    for (let i = 0; i < size; i++) this.#view.setUint8(at + i, clamped >> (8 * i));
  }

  /** Writes 64 bits. Go clamps them further, to the field's own range. @param {number | bigint} value @param {boolean} signed @param {number} at */
  #wide(value, signed, at) {
    const [least, most] = signed ? [-(2n ** 63n), 2n ** 63n - 1n] : [0n, 2n ** 64n - 1n];
    const whole = value <= least ? least : value >= most ? most : typeof value === "bigint" ? value : BigInt(round(value));
    this.#view.setBigUint64(at, BigInt.asUintN(64, whole), true);
  }

  /** Writes the reference to a new list, and returns where its items go. @param {number} at @param {number} count @param {number} size */
  #list(at, count, size) {
    const first = this.#reserve(count * size);
    this.#view.setUint32(at, first, true);
    this.#view.setUint32(at + 8, count, true);
    return first;
  }

  /** @param {number} size */
  #reserve(size) {
    const at = this.size;
    this.size += Math.ceil(size / 8) * 8;
    if (this.size > this.bytes.length) {
      const larger = new Uint8Array(2 * this.size);
      larger.set(this.bytes);
      [this.bytes, this.#view] = [larger, new DataView(larger.buffer)];
    }
    return at;
  }
}

/** Rounds halves away from zero, so that left and right are alike. @param {number} x */
const round = (x) => Math.sign(x) * Math.round(Math.abs(x));

/** @param {string | Uint8Array} data */
export const toBytes = (data) => (typeof data === "string" ? utf8.encode(data) : data);
