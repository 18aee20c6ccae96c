// The configuration of docs/reverse-proxy.md, run by a real nginx.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { get } from "node:https";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { DESKTOP } from "./support/browser.js";
import { site } from "./support/suite.js";
import { question } from "./support/tarot.js";

/** @import { TestContext } from "node:test" */

const MANUAL = readFileSync(join(import.meta.dirname, "../../docs/reverse-proxy.md"), "utf8");
const [SITE, LIMITS] = [...MANUAL.matchAll(/```nginx\n([^`]*)```/g)].map((match) => match[1]);
const TEMP_PATHS = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];

/**
 * Starts nginx in front of a web port, and returns the address of the site.
 * @param {TestContext} context
 * @param {number} webPort
 * @param {string} prefix
 */
async function nginx(context, webPort, prefix) {
  const [folder, port] = [mkdtempSync(join(tmpdir(), "oudler-nginx-")), await freePort()];
  const selfSigned = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test";
  const files = ["-keyout", "privkey.pem", "-out", "fullchain.pem"];
  execFileSync("openssl", [...selfSigned.split(" "), ...files], { cwd: folder, stdio: "pipe" });
  const documented = SITE.replace("listen 443", `listen 127.0.0.1:${port}`)
    .replace(":4243", `:${webPort}`)
    .replace("location /", `location ${prefix}`)
    .replaceAll("/etc/ssl/games.example.org", folder);
  const temps = TEMP_PATHS.map((kind) => `${kind}_temp_path ${kind};`).join(" ");
  const main = `daemon off; master_process off; pid nginx.pid; error_log stderr; ${LIMITS}`;
  writeFileSync(
    join(folder, "nginx.conf"),
    `${main} http { access_log off; ${temps} ${documented} }`,
  );

  const env = { PATH: `${process.env.PATH}:/usr/sbin` };
  const child = spawn("nginx", ["-p", folder, "-c", "nginx.conf", "-e", "stderr"], {
    env,
    stdio: "inherit",
  });
  context.after(() => (child.kill(), rmSync(folder, { recursive: true })));
  await once(child, "spawn");
  while (!(await isListening(port))) assert.equal(await setTimeout(50, child.exitCode), null);
  return `https://127.0.0.1:${port}${prefix}`;
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  await once(server.close(), "close");
  return port;
}

/** @param {number} port */
function isListening(port) {
  const socket = connect(port, "127.0.0.1");
  return once(socket, "connect").then(
    () => !!socket.destroy(),
    () => false,
  );
}

/**
 * What a WebSocket to `url` first hears when it is opened from `localAddress`, or else the status.
 * @param {TestContext} context
 * @param {string} url
 * @param {string} localAddress
 * @param {Record<string, string>} extra more headers
 * @returns {Promise<string>}
 */
function greeting(context, url, localAddress, extra = {}) {
  const key = { "Sec-WebSocket-Key": btoa("sixteen letters."), "Sec-WebSocket-Version": "13" };
  const headers = { Connection: "Upgrade", Upgrade: "websocket", ...key, ...extra };
  return new Promise((resolve, reject) => {
    get(url, { localAddress, headers, rejectUnauthorized: false, agent: false })
      .on("error", reject)
      .on("response", (response) => resolve(`${response.resume().statusCode}`))
      .on("upgrade", (_, socket, head) => {
        context.after(() => void socket.destroy());
        socket.on("error", () => {}).once("data", (data) => resolve(`${data}`));
        socket.unshift(head);
      });
  });
}

test("the pages work through TLS, under a prefix", async (t) => {
  const { open, ports } = await site(t);
  const url = await nginx(t, ports.web, "/games/");
  const page = await open(url, {}, { ...DESKTOP, ignoreHTTPSErrors: true });
  await page.getByRole("link", { name: "oudler-tarot" }).waitFor();
  await page.getByRole("link", { name: "Play against bots" }).click();
  assert.equal(await question(page), "bid");
});

test("limits fall on the client behind the proxy, whatever it claims to be", async (t) => {
  // As by default the proxy is trusted, but not the rest of loopback, where these clients are.
  const { ports } = await site(
    t,
    "--trust",
    "127.0.0.1",
    "--set",
    "tarot.connections.per_address=2",
  );
  const url = `${await nginx(t, ports.web, "/")}tarot`;
  for (const client of ["127.0.0.2", "127.0.0.3"]) {
    assert.match(await greeting(t, url, client), /INFO_order nick/);
    assert.match(await greeting(t, url, client), /INFO_order nick/);
    assert.match(await greeting(t, url, client), /ERROR limit/);
    for (const claim of ["127.0.0.1", "127.0.0.9"]) {
      assert.match(await greeting(t, url, client, { "X-Forwarded-For": claim }), /ERROR limit/);
    }
  }
  assert.equal(await greeting(t, url, "127.0.0.4", { Origin: "https://example.org" }), "403");
});

test("a crowd behind a load balancer is not held to one address's limits", async (t) => {
  const balancer = "127.0.0.2";
  const flags = ["--trust", "none", "--proxy", `127.0.0.1,${balancer}`];
  const { ports } = await site(t, ...flags, "--set", "tarot.connections.per_address=2");
  const url = `${await nginx(t, ports.web, "/")}tarot`;
  /** The first address is the visitor's own claim. @param {number} number */
  const visit = (number) => {
    const chain = `192.0.2.1, 10.0.${number >> 8}.${number & 255}`;
    return greeting(t, url, balancer, { "X-Forwarded-For": chain });
  };
  // As each takes two connections of nginx, that is more than its own default or Debian's allows.
  for (let number = 0; number < 450; number++) {
    assert.match(await visit(number), /INFO_order nick/, `visitor ${number}`);
  }
  assert.match(await visit(0), /INFO_order nick/);
  assert.match(await visit(0), /ERROR limit/);
});
