// Graphs and lists that keep their elements from one poll to the next.

/**
 * A figure with a graph. Its scale goes up to at least `floor`, so that noise looks flat.
 * @template T
 * @typedef {{title?: string, floor: number, format: (n: number) => string, read: (now: T, before: T, seconds: number) => number}} Figure
 */

const history = 120; // samples

/** @type {(selector: string, root?: ParentNode) => HTMLElement} */
export const find = (selector, root = document) => /** @type {HTMLElement} */ (root.querySelector(selector));

/** @type {(id: string) => HTMLElement} */
export const stamp = id => find("*", document.importNode(/** @type {HTMLTemplateElement} */ (find(`#${id}`)).content, true));

/**
 * Adds a graph of each figure to a parent, and returns the function that feeds them.
 * @template T
 * @param {HTMLElement} parent
 * @param {string} template
 * @param {Figure<T>[]} figures
 * @returns {(sample: T) => void}
 */
export function graphs(parent, template, figures) {
  const views = figures.map(figure => {
    const element = parent.appendChild(stamp(template));
    element.querySelector("h2")?.append(figure.title ?? "");
    return { figure, element, values: /** @type {number[]} */ ([]) };
  });
  /** @type {T | undefined} */
  let before;
  let then = 0;
  return sample => {
    const now = performance.now();
    for (const { figure, element, values } of views) {
      const value = Math.max(0, figure.read(sample, before ?? sample, (now - then) / 1000) || 0); // counters restart
      if (before && values.push(value) > history) values.shift();
      const top = Math.max(figure.floor, ...values), step = 100 / Math.max(values.length - 1, 15);
      find("output", element).textContent = figure.format(value);
      find("polyline", element).setAttribute("points", values.map((v, i) => `${100 - (values.length - 1 - i) * step},${20 - 19 * v / top}`).join(" "));
    }
    [before, then] = [sample, now];
  };
}

/**
 * Returns a function that keeps one child of a parent for each item, so that a child keeps its history.
 * @template T
 * @param {HTMLElement} parent
 * @param {string} template
 * @param {(item: T) => string} key
 * @param {(element: HTMLElement) => (item: T) => void} view
 * @returns {(items: T[]) => void}
 */
export function list(parent, template, key, view) {
  /** @type {Map<string, {element: HTMLElement, show: (item: T) => void}>} */
  const rows = new Map();
  return items => {
    const wanted = new Set(items.map(key));
    for (const [name, row] of rows) {
      if (!wanted.has(name) && rows.delete(name)) row.element.remove();
    }
    items.forEach((item, i) => {
      let row = rows.get(key(item));
      if (!row) {
        const element = parent.insertBefore(stamp(template), parent.children[i] ?? null);
        rows.set(key(item), row = { element, show: view(element) });
      }
      row.show(item);
    });
  };
}
