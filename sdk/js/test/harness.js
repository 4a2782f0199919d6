// Programs and browsers for the tests.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { fileURLToPath } from "node:url";
import puppeteer from "puppeteer-core";

export const checkout = fileURLToPath(new URL("../../..", import.meta.url));

/** Sites that the browsers find on loopback. A server does not take them for its own, as it would localhost. */
export const hosts = { listed: "game.test", stranger: "other.test" };

const timeout = 90_000; // for anything, on a busy machine

export const run = (cwd, program, ...args) => execFileSync(program, args, { cwd, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] }).trim();

/** Starts a program for the length of a test, and returns the first URL that it prints. */
export function start(t, program, args, options = {}) {
  const child = spawn(program, args, { ...options, env: { ...process.env, ...options.env }, stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(child, "exit");
  t.after(() => child.kill("SIGINT") && exited);
  return new Promise((resolve, reject) => {
    let said = "";
    child.stdout.on("data", (text) => {
      const [, url] = (said += text).match(/(https?:\/\/\S+)\s/) ?? [];
      if (url) resolve(url);
    });
    exited.then(() => reject(new Error(`${program} ended, and said: ${said}`)));
  });
}

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

const browsers = {
  chromium: {
    program: process.env.INSTEP_CHROMIUM ?? "chromium",
    args: [
      "--disable-gpu",
      "--disable-3d-apis", // Phaser then draws on a 2D canvas, which is cheap without a GPU
      "--disable-component-update",
      "--host-resolver-rules=MAP *.test 127.0.0.1",
      ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
    ],
  },
  firefox: {
    program: process.env.INSTEP_FIREFOX ?? "firefox-esr",
    browser: "firefox",
    extraPrefsFirefox: { "network.dns.localDomains": Object.values(hosts).join(), "webgl.disabled": true },
  },
};

/** Runs a browser while use runs. use gets a function that opens a tab, whose uncaught errors fail the test. */
export async function withBrowser(name, use) {
  const { program, ...options } = browsers[name];
  const executablePath = run(".", "sh", "-c", 'command -v "$0"', program);
  const browser = await puppeteer.launch({ ...options, executablePath, acceptInsecureCerts: true, timeout });
  const errors = [];
  try {
    await use(async (url) => {
      const tab = await browser.newPage();
      // Firefox reports a socket that is closed while it opens, such as an unused spare, as an error of the page.
      tab.on("pageerror", (error) => /establish a connection to the server at wss?:|interrupted while the page was loading/.test(error.message) || errors.push(error));
      await tab.setViewport({ width: 800, height: 540 });
      await tab.goto(url, { timeout });
      tab.until = (expression) =>
        tab.waitForFunction(`(() => { try { return ${expression} } catch {} })()`, { timeout, polling: 100 }).catch(async () => {
          throw new Error(`never true in ${name}: ${expression}\n${await tab.evaluate("document.body.innerText")}\n${errors}`);
        });
      return tab;
    });
  } finally {
    await browser.close();
  }
  if (errors.length > 0) throw errors[0];
}
