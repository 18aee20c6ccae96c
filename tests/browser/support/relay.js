// A stretch of network that a test can cut.

import { once } from "node:events";
import { connect, createServer } from "node:net";

/** @import { AddressInfo, Socket } from "node:net" */

/**
 * Relays a free port of loopback to `port`.
 * @param {import("node:test").TestContext} test
 * @param {number} port
 */
export async function relay(test, port) {
  /** @type {Socket[]} */
  const sockets = [];
  let isUp = true;
  const listener = createServer((near) => {
    if (!isUp) return void near.destroy();
    const far = connect(port, "127.0.0.1");
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      from
        .setNoDelay()
        .on("error", () => to.destroy())
        .pipe(to);
      sockets.push(from);
    }
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  const cut = () => {
    isUp = false;
    for (const socket of sockets.splice(0)) socket.destroy();
  };
  test.after(() => (cut(), void listener.close()));
  const url = `http://127.0.0.1:${/** @type {AddressInfo} */ (listener.address()).port}/`;
  return { url, cut, mend: () => void (isUp = true) };
}
