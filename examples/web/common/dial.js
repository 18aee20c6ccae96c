// Reaching the server that served this page.

/**
 * The WebSocket address of a path beside this page, which holds under a proxy's prefix too.
 * @param {string} path
 */
export function socketUrl(path) {
  return new URL(path, location.href).href.replace(/^http/, "ws");
}

/**
 * The wait in milliseconds before dialling again. It doubles with each failure, and is spread so
 * that a restarted server's clients do not all return at once.
 * @param {number} failures
 */
export function retryDelay(failures) {
  return Math.min(250 * 2 ** failures, 8000) * (0.75 + Math.random() / 2);
}
