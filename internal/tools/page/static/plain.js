// What stands in for each part that a game's drawing leaves out.

/** @typedef {import("./state.js").Layout} Layout */
/** @typedef {import("./instep").Controls} Controls */

/** @param {Layout} inputType @returns {Required<import("./instep").Drawing>} */
export function plainDrawing(inputType) {
  const seen = { left: Infinity, right: -Infinity, bottom: Infinity, top: -Infinity };
  const { help, input } = guessControls(inputType);
  return {
    help,
    buttons: { a: "A", b: "B" },
    input,
    camera({ points }) {
      for (const { x, y } of points) {
        seen.left = Math.min(seen.left, x - 5);
        seen.right = Math.max(seen.right, x + 5);
        seen.bottom = Math.min(seen.bottom, y - 5);
        seen.top = Math.max(seen.top, y + 5);
      }
      if (seen.left > seen.right) return { x: -5, y: -5, width: 10, height: 10 };
      const [width, height] = [seen.right - seen.left, seen.top - seen.bottom];
      return { x: seen.left - width / 20, y: seen.bottom - height / 20, width: width * 1.1, height: height * 1.1 };
    },
    draw(g, { points, seat, pixel, color, text }) {
      if (points.length === 0) text("Nothing is tagged position: the state is in the panel.", 0, 0, { size: 14, color: "#8b93b0" });
      const radius = (points.length > 150 ? 2.5 : 7) * pixel;
      Object.assign(g, { strokeStyle: "#fff", lineWidth: radius / 3.5 });
      for (const { x, y, owner } of points) {
        g.fillStyle = color(owner);
        g.beginPath();
        g.arc(x, y, radius, 0, 2 * Math.PI);
        g.fill();
        if (owner === seat) g.stroke();
      }
    },
    hud() {},
    corrupt: () => "",
  };
}

/**
 * Gives the stick to an input's first two signed numbers, and the buttons to its first two bools.
 * @param {Layout} type
 */
function guessControls(type) {
  const all = leaves(type, []);
  const axes = all.filter((l) => l.type.kind === "int" || l.type.kind === "num").slice(0, 2);
  const buttons = all.filter((l) => l.type.kind === "bool").slice(0, 2);
  const help = [
    ...axes.map((l, i) => `${["A and D", "W and S"][i]}: ${l.path.join(".")}`),
    ...buttons.map((l, i) => `${["Space", "Shift"][i]}: ${l.path.join(".")}`),
  ];
  return {
    help: help.join(" · "),
    /** @param {Controls} controls */
    input(controls) {
      const input = {};
      axes.forEach((l, i) => put(input, l.path, controls.move[i ? "y" : "x"] * (l.type.max ?? 1)));
      buttons.forEach((l, i) => put(input, l.path, controls[i ? "b" : "a"][l.type.press ? "pressed" : "held"]));
      return input;
    },
  };
}

/** @param {Layout} type @param {string[]} path @returns {{type: Layout, path: string[]}[]} */
function leaves(type, path) {
  return type.fields?.flatMap((f) => leaves(f, [...path, f.name])) ?? [{ type, path }];
}

/** @param {Record<string, any>} into @param {string[]} path @param {unknown} value */
function put(into, [name, ...rest], value) {
  if (rest.length > 0) put((into[name] ??= {}), rest, value);
  else into[name] = value;
}
