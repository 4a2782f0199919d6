// A live tree of the state. Only open branches cost anything.

import { make, write } from "./dom.js";

const mostRows = 200; // of one branch

/** Brings the rows under an element up to date with a value. @param {Element} parent @param {object} value */
export function showTree(parent, value) {
  const all = value instanceof Map ? [...value] : Object.entries(value);
  const entries = all.length > mostRows ? [...all.slice(0, mostRows), ["and more", all.length - mostRows]] : all;
  const rows = new Map([...parent.children].map((row) => [row.getAttribute("data-key"), row]));
  entries.forEach(([key, child], i) => {
    const row = rows.get(String(key)) ?? newRow(String(key), isBranch(child));
    if (parent.children[i] !== row) parent.insertBefore(row, parent.children[i] ?? null);
    write(/** @type {HTMLElement} */ (row.querySelector(".value")), summary(child));
    if (row.hasAttribute("open")) showTree(/** @type {Element} */ (row.lastElementChild), child);
  });
  while (parent.children.length > entries.length) parent.lastElementChild?.remove();
}

/** @param {string} key @param {boolean} branch */
function newRow(key, branch) {
  const line = make(branch ? "summary" : "div");
  line.append(make("span", "key", key), make("span", "value"));
  const row = branch ? make("details") : line;
  if (branch) row.append(line, make("div", "branch"));
  row.dataset.key = key;
  return row;
}

/** @param {unknown} value @returns {value is object} */
const isBranch = (value) => typeof value === "object" && value !== null;

/** @param {unknown} value @returns {string} */
function summary(value) {
  if (value instanceof Map) return `${value.size} rows`;
  if (Array.isArray(value)) return `${value.length} items`;
  if (isBranch(value)) return Object.values(value).some(isBranch) ? "" : Object.values(value).map(summary).join(", ");
  return typeof value === "number" && !Number.isInteger(value) ? value.toFixed(3) : JSON.stringify(value);
}
