// Reads the states and positions that package browser writes.

/**
 * @typedef {object} Layout A Go type.
 * @property {"bool"|"int"|"uint"|"num"|"angle"|"struct"|"array"|"slice"|"table"|"string"|"opaque"} kind
 * @property {string} name
 * @property {number} offset
 * @property {number} size
 * @property {number} count
 * @property {number} [max]
 * @property {boolean} [flat]
 * @property {boolean} [const]
 * @property {boolean} [press]
 * @property {Layout[]} [fields]
 * @property {Layout} elem
 */

/** @typedef {(data: DataView, at: number) => unknown} Peek Reads a flat value where it lies. */
/** @typedef {{data: DataView, at: number}} Cursor */
/** @typedef {(c: Cursor) => unknown} Take Reads any value and moves past it. */

const word = 2 ** 32;
const utf8 = new TextDecoder();

/**
 * Compiles a reader for a flat type. As one expression of literals it is several
 * times faster than closures that set fields by name.
 * @param {Layout} type
 */
const peeker = (type) => /** @type {Peek} */ (new Function("list", `return (d, at) => (${expression(type, 0)})`)(list));

/** Returns the source that reads a flat value, offset bytes past at in the DataView d. @param {Layout} type @param {number} offset @returns {string} */
function expression(type, offset) {
  /** @param {string} name @param {number} [more] */
  const get = (name, more = 0) => `d.get${name}(at + ${offset + more}, true)`;
  const sign = type.kind === "int" ? "Int" : "Uint";
  switch (type.kind) {
    case "struct":
      return `{${(type.fields ?? []).map((f) => `${JSON.stringify(f.name)}: ${expression(f, offset + f.offset)}`)}}`;
    case "array":
      return `list(${type.count}, (i) => ((at) => (${expression(type.elem, offset)}))(at + i * ${type.elem.size}))`;
    case "bool":
      return `${get("Uint8")} !== 0`;
    case "num":
      return `${get("Int32", 4)} + ${get("Uint32")} / ${word}`;
    case "angle":
      return `${get("Uint32")} * ${(2 * Math.PI) / word}`;
    default:
      return type.size === 8 ? `${get(`${sign}32`, 4)} * ${word} + ${get("Uint32")}` : get(sign + 8 * type.size);
  }
}

/** @param {Layout} type @returns {Take} */
function taker(type) {
  if (type.flat) {
    const peek = peeker(type);
    return (c) => peek(c.data, skip(c, type.size));
  }
  switch (type.kind) {
    case "opaque":
      return () => null;
    case "string":
      return (c) => {
        const size = uint32(c);
        return utf8.decode(new Uint8Array(c.data.buffer, c.data.byteOffset + skip(c, size), size));
      };
    case "struct": {
      const fields = (type.fields ?? []).map((f) => ({ name: f.name, take: taker(f) }));
      return (c) => Object.fromEntries(fields.map((f) => [f.name, f.take(c)]));
    }
  }
  const take = taker(type.elem);
  if (type.kind !== "table") return (c) => list(type.kind === "array" ? type.count : uint32(c), () => take(c));
  return (c) => {
    const rows = new Map();
    for (let n = uint32(c); n > 0; n--) rows.set(uint32(c), take(c));
    return rows;
  };
}

/** Moves a cursor on, and returns where it was. @param {Cursor} c @param {number} size */
const skip = (c, size) => (c.at += size) - size;

/** @param {Cursor} c */
const uint32 = (c) => c.data.getUint32(skip(c, 4), true);

/** @template T @param {number} count @param {(i: number) => T} item */
function list(count, item) {
  const items = [];
  for (let i = 0; i < count; i++) items.push(item(i));
  return items;
}

/**
 * Returns a reader for the states of one match. Const fields come only with the
 * first state, and are the same objects ever after.
 * @param {Layout} root
 * @returns {(data: DataView) => Record<string, unknown>}
 */
export function stateReader(root) {
  const fields = (root.fields ?? []).map((f) => ({ name: f.name, constant: f.const, take: taker(f) }));
  /** @type {Record<string, unknown> | undefined} */
  let last;
  return (data) => {
    const c = { data, at: 0 };
    return (last = Object.fromEntries(fields.map((f) => [f.name, last && f.constant ? last[f.name] : f.take(c)])));
  };
}

/** @param {DataView} data @returns {import("./instep").Point[]} */
export function readPoints(data) {
  const c = { data, at: 0 };
  const float = () => data.getFloat32(skip(c, 4), true);
  return list(uint32(c), () => ({ key: uint32(c), owner: uint32(c), x: float(), y: float() }));
}
