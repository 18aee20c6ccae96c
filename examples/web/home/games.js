// Reading the registry's list from /games.json, again and again.

/**
 * @typedef {object} Game
 * @property {number} id
 * @property {string} host
 * @property {number} port
 * @property {{host: string, port: number}} [also] a second address of the same game
 * @property {string} game
 * @property {string} version
 * @property {string} name
 * @property {string} net_type
 * @property {string} status
 * @property {number} players
 * @property {number} max_players
 * @property {Record<string, string>} tags
 * @property {"plain" | "proven" | "registry"} origin
 */

/** @typedef {{games: Game[], isWhole: boolean}} List */

const REFRESH_MS = 1500;
/** A longer list is read less often, by so much for each game and each further page. */
const REST_MS = { game: 5, page: 500 };
/** With so many games, no further page is read. */
const ENOUGH_GAMES = 2000;
const PATIENCE_MS = 10_000;

/**
 * Reports the games that pass `filter`, or null on a failure, for as long as the tab is in view.
 * Returns the function that stops it.
 * @param {URLSearchParams} filter
 * @param {(list: List | null) => void} report
 */
export function watchGames(filter, report) {
  const stop = new AbortController();
  async function refresh() {
    const list = document.hidden
      ? undefined
      : await readList(filter, stop.signal).catch(() => null);
    if (stop.signal.aborted) return;
    if (list !== undefined) report(list);
    const rest = list ? list.games.length * REST_MS.game + (list.pages - 1) * REST_MS.page : 0;
    setTimeout(refresh, REFRESH_MS + rest);
  }
  refresh();
  return () => stop.abort();
}

/**
 * @param {URLSearchParams} filter
 * @param {AbortSignal} stopped
 */
async function readList(filter, stopped) {
  /** A game that changes between two pages is in both. @type {Map<number, Game>} */
  const games = new Map();
  let [after, pages] = [/** @type {number | null} */ (0), 0];
  for (; after !== null && games.size < ENOUGH_GAMES; pages++) {
    const signal = AbortSignal.any([stopped, AbortSignal.timeout(PATIENCE_MS)]);
    const response = await fetch(`games.json?after=${after}&${filter}`, { signal });
    /** @type {{games: Game[], next: number | null}} */
    const page = await response.json();
    for (const game of page.games) games.set(game.id, game);
    after = page.next;
  }
  return { games: [...games.values()], isWhole: after === null, pages };
}
