// The default for each part that a game's drawing leaves out.

/** @typedef {import("../lib/types").Type} Type */
/** @typedef {import("../instep").Controls} Controls */

/** @param {Type} inputType @returns {Required<import("../instep").Drawing>} */
export function plainDrawing(inputType) {
  const nowhere = { left: Infinity, right: -Infinity, bottom: Infinity, top: -Infinity };
  const seen = { ...nowhere };
  const { help, input } = guessControls(inputType);
  return {
    help,
    touchHelp: "",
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
      if (points.length === 0) text("There is nothing to draw: tag a field position, or add a draw.js.", 0, 0, { size: 14, color: "#8b93b0" });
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
    start: () => void Object.assign(seen, nowhere),
    hud() {},
    name: () => "",
    result: () => "",
    corrupt: () => "",
  };
}

/**
 * Gives the stick to an input's first two signed numbers, the number keys to its first
 * unsigned one, and the buttons to its first two bools or further unsigned numbers.
 * @param {Type} type
 */
function guessControls(type) {
  const all = leaves(type, []);
  /** @param {string[]} kinds */
  const of = (...kinds) => all.filter((l) => kinds.includes(l.type.kind));
  const axes = of("int", "num").slice(0, 2);
  const [digits, ...unsigned] = of("uint");
  const buttons = [...of("bool"), ...unsigned].slice(0, 2);
  const unused = all.filter((l) => l !== digits && !axes.includes(l) && !buttons.includes(l));
  const highest = Math.min(digits?.type.max ?? 0, 9);
  const help = [
    ...axes.map((l, i) => `${["A and D", "W and S"][i]}: ${l.path.join(".")}`),
    digits && `Keys 1 to ${highest}: ${digits.path.join(".")}`,
    ...buttons.map((l, i) => `${["Space", "Shift"][i]}: ${l.path.join(".")}`),
    unused.length > 0 && `No control for ${unused.map((l) => l.path.join(".") || "the input").join(", ")}: export input from a draw.js`,
  ];
  /** @param {{type: Type}} leaf @param {import("../instep").Button} button */
  const down = (leaf, button) => (leaf.type.press ? button.pressed : button.held);
  return {
    help: help.filter(Boolean).join(" · "),
    /** @param {Controls} controls */
    input(controls) {
      const root = { input: {} };
      /** @param {{path: string[]}} leaf @param {unknown} value */
      const set = (leaf, value) => put(root, ["input", ...leaf.path], value);
      axes.forEach((l, i) => set(l, controls.move[i ? "y" : "x"] * (l.type.max ?? 1)));
      buttons.forEach((l, i) => set(l, down(l, controls[i ? "b" : "a"])));
      for (let n = 1; n <= highest; n++) if (down(digits, controls.key(`Digit${n}`))) set(digits, n);
      return root.input;
    },
  };
}

/** @param {Type} type @param {string[]} path @returns {{type: Type, path: string[]}[]} */
function leaves(type, path) {
  if (type.kind !== "struct") return [{ type, path }];
  return (type.fields ?? []).flatMap((f) => leaves(f, [...path, f.name ?? ""]));
}

/** @param {Record<string, any>} into @param {string[]} path @param {unknown} value */
function put(into, [name, ...rest], value) {
  if (rest.length > 0) put((into[name] ??= {}), rest, value);
  else into[name] = value;
}
