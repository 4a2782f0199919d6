// A whole backend: it serves the page, makes matches, and gives each visitor a token.
//
//   INSTEP_SECRET      the game server's secret
//   INSTEP_URL         the game server's URL; by default http://127.0.0.1:7420
//   PORT               its own; by default 8080
//   HOST               the address to listen on; by default 127.0.0.1
//   TLS_CERT, TLS_KEY  PEM files, for HTTPS

import { createHmac, randomUUID } from "node:crypto";
import { readFile } from "node:fs/promises";
import http from "node:http";
import https from "node:https";
import { extname } from "node:path";

const { INSTEP_SECRET: secret = "", INSTEP_URL: server = "http://127.0.0.1:7420", PORT = "8080", HOST = "127.0.0.1", TLS_CERT, TLS_KEY } = process.env;
if (!secret) throw new Error("Set INSTEP_SECRET to the game server's secret.");

const seats = 4;
const openFor = 120_000; // ms, after which newcomers get a new match
const types = new Map([[".html", "text/html"], [".css", "text/css"], [".js", "text/javascript"], [".svg", "image/svg+xml"], [".wasm", "application/wasm"]]);

/** Signs a JWT that is good for an hour. @param {object} claims */
function sign(claims) {
  /** @param {object} part */
  const encode = (part) => Buffer.from(JSON.stringify(part)).toString("base64url");
  const body = `${encode({ alg: "HS256", typ: "JWT" })}.${encode({ ...claims, exp: Math.floor(Date.now() / 1000) + 3600 })}`;
  return `${body}.${createHmac("sha256", secret).update(body).digest("base64url")}`;
}

/** The match that is being filled. */
let open = { id: "", players: 0, until: 0 };

/** Finds a seat for a visitor. A real backend would know who that is, and match players by skill. */
async function play() {
  if (open.players === seats || Date.now() > open.until) open = { id: randomUUID(), players: 0, until: Date.now() + openFor };
  const [match, player] = [open.id, `guest-${++open.players}`];
  // Making the same match again does no harm.
  const response = await fetch(`${server}/v1/matches/${match}`, {
    method: "PUT",
    headers: { Authorization: `Bearer ${sign({ role: "admin", match })}` },
    body: JSON.stringify({ game: "arena", seats, settings: { seat_kept_ms: 30_000 } }),
  });
  if (!response.ok) throw new Error(await response.text());
  return { server, token: sign({ role: "player", sub: player, match }) };
}

/** @param {http.IncomingMessage} request @param {http.ServerResponse} response */
async function answer(request, response) {
  const { pathname } = new URL(`http://site${request.url}`); // which also resolves any ".."
  if (request.method === "POST" && pathname === "/play") return response.end(JSON.stringify(await play()));

  const name = pathname === "/" ? "/index.html" : pathname;
  const file = await readFile(new URL(`dist${name}`, import.meta.url)).catch(() => null);
  response.writeHead(file ? 200 : 404, { "Content-Type": types.get(extname(name)) ?? "text/plain" }).end(file ?? "Not found. Has `npm run build` run?");
}

const site = TLS_CERT && TLS_KEY ? https.createServer({ cert: await readFile(TLS_CERT), key: await readFile(TLS_KEY) }) : http.createServer();
site.on("request", (request, response) =>
  answer(request, response).catch((error) => {
    console.error(error);
    response.writeHead(502).end("The game server made no match");
  }),
);
site.listen(Number(PORT), HOST, () => console.log(`Play at ${TLS_CERT ? "https" : "http"}://${HOST}:${PORT}`));
