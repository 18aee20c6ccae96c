// What the pages remember. Where the browser forbids storage, they work and forget.

/** Outlives the tab. */
export const lasting = store(() => localStorage);
/** Outlives a reload, and is this tab's alone. */
export const perTab = store(() => sessionStorage);

/** @param {() => Storage} storage */
function store(storage) {
  return {
    /** @param {string} key */
    get(key) {
      try {
        return storage().getItem(`oudler.${key}`);
      } catch {
        return null;
      }
    },
    /**
     * @param {string} key
     * @param {string | null} value
     */
    set(key, value) {
      try {
        if (value === null) storage().removeItem(`oudler.${key}`);
        else storage().setItem(`oudler.${key}`, value);
      } catch {
        // Forbidden or full.
      }
    },
  };
}
