// Checks the options that a caller gives.

/**
 * Fills in what is left out, and refuses a name or a type that the defaults do not have.
 * @template {Record<string, unknown>} T
 * @param {object} given @param {T} defaults @returns {T}
 */
export function withDefaults(given, defaults) {
  const all = { ...defaults };
  for (const [name, value] of Object.entries(given)) {
    if (!Object.hasOwn(defaults, name)) throw new TypeError(`there is no option "${name}": use ${Object.keys(defaults).join(", ")}`);
    if (value === undefined || value === null) continue;
    const wantsBytes = defaults[name] instanceof Uint8Array;
    const fits = wantsBytes ? value instanceof Uint8Array || (name === "options" && typeof value === "string") : typeof value === typeof defaults[name];
    if (!fits) throw new TypeError(`the option "${name}" must be a ${wantsBytes ? "Uint8Array" : typeof defaults[name]}`);
    Reflect.set(all, name, value);
  }
  return all;
}
