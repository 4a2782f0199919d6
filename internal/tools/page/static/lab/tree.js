// A live tree of the state. Only open branches cost anything.

import { Fixed } from "../lib/index.js";
import { make, write } from "../page/dom.js";

const mostRows = 100; // of one branch; more are split into groups

/** @typedef {[key: string | number, value: unknown]} Entry */

/** Some neighbouring rows of a long branch. */
class Group {
  /** @param {Entry[]} entries */
  constructor(entries) {
    this.entries = entries;
  }
}

/** Brings the rows under an element up to date with a value. @param {Element} parent @param {object} value */
export function showTree(parent, value) {
  const entries = grouped(entriesOf(value));
  const rows = new Map([...parent.children].map((row) => [row.getAttribute("data-key"), row]));
  entries.forEach(([key, child], i) => {
    const row = rows.get(String(key)) ?? newRow(String(key), isBranch(child));
    if (parent.children[i] !== row) parent.insertBefore(row, parent.children[i] ?? null);
    const label = child instanceof Group ? `${child.entries[0][0]} … ${child.entries.at(-1)?.[0]}` : String(key);
    write(/** @type {HTMLElement} */ (row.querySelector(".key")), label);
    write(/** @type {HTMLElement} */ (row.querySelector(".value")), summary(child));
    if (row.hasAttribute("open")) showTree(/** @type {Element} */ (row.lastElementChild), /** @type {object} */ (child));
  });
  while (parent.children.length > entries.length) parent.lastElementChild?.remove();
}

/** @param {object} value @returns {Entry[]} */
const entriesOf = (value) => (value instanceof Group ? value.entries : value instanceof Map ? [...value] : Object.entries(value));

/** Returns at most mostRows entries, which are groups if there were more. @param {Entry[]} entries @returns {Entry[]} */
function grouped(entries) {
  if (entries.length <= mostRows) return entries;
  let size = mostRows;
  while (entries.length > size * mostRows) size *= mostRows;
  return Array.from({ length: Math.ceil(entries.length / size) }, (_, i) => [`group ${i}`, new Group(entries.slice(i * size, (i + 1) * size))]);
}

/** @param {string} key @param {boolean} branch */
function newRow(key, branch) {
  const line = make(branch ? "summary" : "div");
  line.append(make("span", "key"), make("span", "value"));
  const row = branch ? make("details") : line;
  if (branch) row.append(line, make("div", "branch"));
  row.dataset.key = key;
  return row;
}

/** @param {unknown} value @returns {value is object} */
const isBranch = (value) => typeof value === "object" && value !== null && !(value instanceof Fixed);

/** @param {unknown} value @returns {string} */
function summary(value) {
  if (value instanceof Group) return "";
  if (value instanceof Map) return `${value.size} rows`;
  if (Array.isArray(value)) return `${value.length} items`;
  if (isBranch(value)) return Object.values(value).some(isBranch) ? "" : Object.values(value).map(summary).join(", ");
  // Only an angle is a number with a fraction. Ten places tell any two of them apart.
  if (typeof value === "number" && !Number.isInteger(value)) return `${Number(value.toFixed(10))} rad`;
  return typeof value === "string" ? JSON.stringify(value) : String(value);
}

/** Writes a whole value on one line. @param {unknown} value @returns {string} */
export function inline(value, outermost = true) {
  if (!isBranch(value)) return summary(value);
  if (Array.isArray(value)) return `[${value.map((item) => inline(item, false)).join(", ")}]`;
  const fields = Object.entries(value).map(([name, field]) => `${name}: ${inline(field, false)}`).join(", ");
  return outermost ? fields : `{${fields}}`;
}
