// Loads the page again if one of its files failed. It imports nothing, so that it fails with none
// of them. Until all have come, the page's notice stays, which covers the failure of this file too.

const RETRIES = 5;

// The history's state outlives a reload, even where storage is forbidden.
const reloads = Number(history.state?.reloads ?? 0);
const notice = document.getElementById("loading");
for (const image of document.images) loadImage(image);
try {
  // A script's own `load` comes too early: it may go on to await a file.
  const scripts = [...document.scripts].filter(({ src }) => src && src !== import.meta.url);
  await Promise.all(scripts.map(({ src }) => import(src)));
  if (!hasStyles()) throw new Error("a style sheet did not load");
  notice?.remove();
  history.replaceState(null, "");
} catch (error) {
  console.warn(error);
  notice?.classList.add("failed");
  await reload();
}

function hasStyles() {
  const links = [...document.querySelectorAll("link")].filter(({ rel }) => rel === "stylesheet");
  return links.every(({ sheet }) => sheet?.cssRules.length);
}

/** A browser may remember a module that failed, so it takes a new page to ask for it again. */
async function reload() {
  if (reloads >= RETRIES) return;
  // With no answer, a reload would put the browser's error in place of this page.
  for (let failures = reloads; ; failures++) {
    await pause(failures);
    const probe = await fetch(location.href, { method: "HEAD" }).catch(() => null);
    if (probe?.ok) break;
  }
  history.replaceState({ reloads: reloads + 1 }, "");
  location.reload();
}

/**
 * A picture is only an ornament, so it is asked for again by itself.
 * @param {HTMLImageElement} image
 */
async function loadImage(image) {
  for (let failures = 0; failures < RETRIES; failures++) {
    try {
      return await image.decode();
    } catch {
      await pause(failures);
      image.setAttribute("src", image.src);
    }
  }
}

/**
 * Waits longer after each failure, and unevenly, so that a crowd does not return at once.
 * @param {number} failures
 */
function pause(failures) {
  const delay = Math.min(500 * 2 ** failures, 8000) * (0.5 + Math.random());
  return new Promise((resolve) => setTimeout(resolve, delay));
}
