// The readers and writers of images, with no browser. The tests in browsers check them against Go.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Fixed, reader, stateReader } from "../lib/read.js";
import { InputWriter } from "../lib/write.js";

const field = (name, offset, kind, size, more) => ({ name, offset, kind, size, ...more });
const units = field("Units", 0, "array", 4, { count: 2, elem: field("", 0, "uint", 2, { max: 65535 }) });
const input = field("", 0, "struct", 64, {
  fields: [
    field("X", 0, "int", 1, { min: -50, max: 50 }),
    field("fire", 1, "bool", 1),
    field("Aim", 4, "angle", 4),
    field("Big", 8, "uint", 8, { max: 2 ** 64 }),
    field("At", 16, "struct", 16, { fields: [field("X", 0, "num", 8), field("Y", 8, "num", 8)] }),
    field("Chat", 32, "string", 16),
    field("Orders", 48, "slice", 16, { elem: field("", 0, "struct", 4, { fields: [units] }) }),
  ],
});
const zero = { X: 0, fire: false, Aim: 0, Big: 0n, At: { X: 0, Y: 0 }, Chat: "", Orders: [] };

test("an input is rounded, clamped and read back", () => {
  const writer = new InputWriter(input);
  const read = reader(input, { exact: ({ name }) => name === "Big" });
  const many = Array.from({ length: 500 }, (_, i) => ({ Units: [i, 0] }));
  for (const [given, want] of [
    [{ Orders: many, Chat: "帧".repeat(99) }, { Orders: many, Chat: "帧".repeat(99) }],
    [undefined, {}],
    [{ X: NaN, Aim: Infinity, At: null }, {}],
    [{ X: -3.5 }, { X: -4 }],
    [{ X: 1000, Big: 1e30 }, { X: 50, Big: 2n ** 64n - 1n }],
    [{ X: -Infinity, Big: -1 }, { X: -50 }],
    [{ X: true, fire: 0.2, Big: 2n ** 63n + 1n }, { X: 1, fire: true, Big: 2n ** 63n + 1n }],
    [{ At: { X: 1.5, Y: -2.25 } }, { At: { X: 1.5, Y: -2.25 } }],
    [{ Aim: -Math.PI / 2 }, { Aim: 1.5 * Math.PI }],
    [{ Orders: [{ Units: Uint16Array.of(7) }, {}] }, { Orders: [{ Units: [7, 0] }, { Units: [0, 0] }] }],
  ]) {
    writer.write(given);
    assert.deepEqual(read(new DataView(writer.bytes.buffer, 0, writer.size)), { ...zero, ...want });
  }
});

test("a wrong input names the field", () => {
  for (const [given, message] of [
    [{ x: 1 }, 'the input has no field "x": it has X, fire, Aim, Big, At, Chat, Orders'],
    [{ At: 1 }, "At must be an object, not 1"],
    [{ X: "left" }, 'X must be a number, not "left"'],
    [{ fire: { held: true } }, "fire must be a boolean, not an object"],
    [{ Orders: [{ Units: [1, 2, 3] }] }, "Orders[].Units has room for 2 elements, not 3"],
    [7, "the input must be an object, not 7"],
  ]) {
    assert.throws(() => new InputWriter(input).write(given), { name: "TypeError", message });
  }
});

test("a Fixed is printed with as few digits as tell it apart", () => {
  const printed = [0n, 429497n, -(1n << 31n), 1n, 5n << 32n, 2n ** 63n - 1n].map((raw) => String(new Fixed(raw)));
  assert.deepEqual(printed, ["0", "0.0001", "-0.5", "0.0000000002", "5", "2147483647.9999999998"]);
});

test("const fields are read once", () => {
  const read = stateReader(field("", 0, "struct", 6, { fields: [{ ...units, const: true }, field("N", 4, "uint", 2)] }), false);
  const [first, second] = [7, 8].map((n) => read(new DataView(Uint16Array.of(1, 2, n).buffer)));
  assert.deepEqual(second, { Units: [1, 2], N: 8 });
  assert.equal(first.Units, second.Units);
});
