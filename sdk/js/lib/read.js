// Turns images into JavaScript values. Package flat, in Go, describes the layout.

/** @typedef {import("./types").Type} Type */
/** @typedef {(image: DataView) => any} Reader */

const word = 2 ** 32;
const utf8 = new TextDecoder("utf-8", { ignoreBOM: true });

/** A fixed.Num with all of its 64 bits. */
export class Fixed {
  /** @param {bigint} raw the number times 2^32 */
  constructor(raw) {
    this.raw = raw;
  }

  valueOf() {
    return Number(this.raw) / word;
  }

  /** Gives the shortest decimal that stands for this number and no other. */
  toString() {
    const size = this.raw < 0n ? -this.raw : this.raw;
    for (let places = 0, scale = 1n; ; places++, scale *= 10n) {
      const rounded = (size * scale + (1n << 31n)) >> 32n;
      if (((rounded << 32n) + scale / 2n) / scale !== size) continue;
      const fraction = places > 0 ? `.${String(rounded % scale).padStart(places, "0")}` : "";
      return `${this.raw < 0n ? "-" : ""}${rounded / scale}${fraction}`;
    }
  }
}

/**
 * Compiles a reader. As one expression of literals it is several times faster than
 * closures that set fields by name.
 * @param {Type} type
 * @param {{exact?: (number: Type) => boolean, rename?: (name: string) => string}} [options] an exact number of 64 bits is a bigint or a Fixed
 * @returns {Reader}
 */
export function reader(type, { exact = () => false, rename = (name) => name } = {}) {
  /** Returns the source that reads a value, offset bytes past at in the DataView d. @param {Type} type @param {number} offset @returns {string} */
  function source(type, offset) {
    /** @param {string} name @param {number} [more] */
    const get = (name, more = 0) => `d.get${name}(at + ${offset + more}, true)`;
    const list = `${get("Uint32")}, ${get("Uint32", 8)}`;
    const item = type.elem && `${type.elem.size}, (at) => (${source(type.elem, 0)})`;
    const sign = type.kind === "int" ? "Int" : "Uint";
    switch (type.kind) {
      case "struct":
        return `{${(type.fields ?? []).map((f) => `${JSON.stringify(rename(f.name ?? ""))}: ${source(f, offset + f.offset)}`)}}`;
      case "array":
        return `items(at + ${offset}, ${type.count ?? 0}, ${item})`;
      case "slice":
        return `items(${list}, ${item})`;
      case "table":
        return `rows(d, ${get("Uint32", 16)}, ${list}, ${item})`;
      case "string":
        return `text(d, ${list})`;
      case "opaque":
        return "null";
      case "bool":
        return `${get("Uint8")} !== 0`;
      case "float":
        return get("Float64");
      case "num":
        return exact(type) ? `new Fixed(${get("BigInt64")})` : `${get("Int32", 4)} + ${get("Uint32")} / ${word}`;
      case "angle":
        return `${get("Uint32")} * ${(2 * Math.PI) / word}`;
      default:
        if (type.size < 8) return get(sign + 8 * type.size);
        return exact(type) ? get(`Big${sign}64`) : `${get(`${sign}32`, 4)} * ${word} + ${get("Uint32")}`;
    }
  }
  return new Function("items", "rows", "text", "Fixed", `return (d, at = 0) => (${source(type, 0)})`)(items, rows, text, Fixed);
}

/** @template T @param {number} first @param {number} count @param {number} size @param {(at: number) => T} read */
function items(first, count, size, read) {
  const all = [];
  for (let i = 0; i < count; i++) all.push(read(first + i * size));
  return all;
}

/** @template T @param {DataView} d @param {number} ids @param {number} first @param {number} count @param {number} size @param {(at: number) => T} read */
function rows(d, ids, first, count, size, read) {
  const all = new Map();
  for (let i = 0; i < count; i++) all.set(d.getUint32(ids + 4 * i, true), read(first + i * size));
  return all;
}

/** @param {DataView} d @param {number} at @param {number} length */
const text = (d, at, length) => utf8.decode(new Uint8Array(d.buffer, d.byteOffset + at, length));

/**
 * Returns a reader for the states of one match. It reads the const fields once, and they
 * are the same objects in every state after that.
 * @param {Type} type @param {boolean} exact @returns {Reader}
 */
export function stateReader(type, exact) {
  /** @type {Reader | undefined} */
  let readChanging;
  /** @type {object} */
  let first;
  return (image) => {
    if (readChanging) return { ...first, ...readChanging(image) };
    first = reader(type, { exact: () => exact })(image);
    readChanging = reader({ ...type, fields: type.fields?.filter((f) => !f.const) }, { exact: () => exact });
    return { ...first };
  };
}
