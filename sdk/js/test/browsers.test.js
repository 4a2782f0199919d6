// The package as a developer gets it: packed, installed, bundled by Vite or loaded by a script tag.
// It needs Go, openssl, chromium and firefox-esr. .ci/web runs it.

import assert from "node:assert/strict";
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { test } from "node:test";
import { checkout, freePort, hosts, run, start, withBrowser } from "./harness.js";

const secret = "a secret for these tests only";

/** Saves a picture of a tab, if INSTEP_SCREENSHOTS names a folder. */
const snap = (tab, name) => process.env.INSTEP_SCREENSHOTS && tab.screenshot({ path: join(process.env.INSTEP_SCREENSHOTS, `${name}.png`) });

test("the package", async (t) => {
  const dir = mkdtempSync(join(tmpdir(), "instep-js-"));
  const [instep, example, site] = ["instep", "example", "site"].map((name) => join(dir, name));
  run(checkout, "go", "build", "-o", instep, "./cmd/instep");

  const made = ["node_modules", "package-lock.json", "public", "dist"];
  cpSync(join(checkout, "examples/phaser"), example, { recursive: true, filter: (path) => !made.includes(basename(path)) });
  const packed = run(dir, "npm", "pack", "--silent", join(checkout, "sdk/js"));
  run(example, "npm", "install", "--silent", "--no-audit", "--no-fund", "--prefer-offline", join(dir, packed));
  run(example, instep, "build", "web", "--game", "arena", "--client-only", "--out", "public");
  run(example, "npm", "run", "--silent", "check");
  run(example, "npm", "run", "--silent", "build", "--", "--logLevel", "error", "--minify", "false");

  // The example, on its own origin, with a server that has TLS and a secret.
  const [cert, key] = [join(dir, "cert.pem"), join(dir, "key.pem")];
  run(dir, "sh", "-c", `openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test -addext subjectAltName=IP:127.0.0.1,DNS:${hosts.listed} -out cert.pem -keyout key.pem 2>/dev/null`);
  const port = await freePort();
  const origin = `https://${hosts.listed}:${port}`;
  const serve = ["serve", "--listen", "127.0.0.1:0", "--log-level", "error"];
  const server = await start(t, instep, [...serve, "--tls-cert", cert, "--tls-key", key, "--origins", origin], { env: { INSTEP_SECRET: secret } });
  const env = { INSTEP_SECRET: secret, INSTEP_URL: server, PORT: port, TLS_CERT: cert, TLS_KEY: key, NODE_EXTRA_CA_CERTS: cert };
  await start(t, "node", ["backend.js"], { cwd: example, env });

  // The page of build web, on the example's origin, with a token from a static file.
  run(dir, instep, "build", "web", "--game", "arena", "--out", site, "--server", server, "--token-url", "token.txt");
  cpSync(site, join(example, "dist/plain"), { recursive: true });
  writeFileSync(join(example, "dist/plain/token.txt"), run(dir, "env", `INSTEP_SECRET=${secret}`, instep, "token", "--sub", "ada", "--match", "shipped"));

  // The package from a script tag, hosted by a server with no secret.
  cpSync(join(example, "public"), site, { recursive: true });
  cpSync(join(example, "node_modules/instep"), join(site, "instep"), { recursive: true });
  writeFileSync(join(site, "api.js"), readFileSync(new URL("api.js", import.meta.url)));
  writeFileSync(join(site, "api.html"), '<!doctype html><script type="module" src="api.js"></script><body>');
  const open = await start(t, instep, [...serve, "--web", site, "--data", join(dir, "data")]);
  t.after(() => rmSync(dir, { recursive: true, maxRetries: 5 }));

  for (const name of ["chromium", "firefox"]) {
    await withBrowser(name, async (newTab) => {
      await t.test(`plays the Phaser example in ${name}, and keeps its seat over a reload`, async () => {
        const tab = await newTab(origin);
        const ship = "client.confirmed().Ships[client.seat]";
        await tab.until(`document.body.innerText.includes("You are guest-") && ${ship}.Health > 0`);
        const [seat, heading] = await tab.evaluate(`[client.seat, ${ship}.Heading]`);
        await tab.keyboard.down("ArrowLeft");
        await tab.keyboard.down(" ");
        await tab.until(`${ship}.Heading !== ${heading} && client.view().Shots.size > 0`);
        await tab.until(`document.querySelector("canvas").getContext("2d").getImageData(510, 330, 1, 1).data.join() === "42,47,102,255"`); // the middle obstacle
        await snap(tab, `phaser-${name}`);
        await tab.reload();
        await tab.until(`client.status().stage === "playing" && client.seat === ${seat} && !${ship}.Away && client.stats().desyncs === 0`);
        await tab.close();
      });

      await t.test(`plays the page of build web in ${name}, only from a listed origin`, async () => {
        const tab = await newTab(`${origin}/plain/index.html`);
        await tab.until(`page.screen.scene.state.Names[page.client.seat] === "ada" && document.getElementById("notice").hidden`);
        assert.deepEqual(await tab.evaluate(`[canvas.clientWidth, document.querySelector("aside")]`), [800, null]);
        await snap(tab, `site-${name}`);
        tab.removeAllListeners("pageerror"); // Firefox reports the refusal as one
        await tab.goto(`https://${hosts.stranger}:${port}/plain/index.html`);
        await tab.until(`document.getElementById("notice").innerText.includes("--origins")`);
        await tab.close();
      });

      await t.test(`has all that the Go client has, in ${name}`, async () => {
        const tab = await newTab(`${open}/api.html`);
        await tab.until("globalThis.failures");
        assert.deepEqual(await tab.evaluate("failures"), []);
      });
    });
  }
});
