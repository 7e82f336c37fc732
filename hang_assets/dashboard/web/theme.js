// The theme is the reader's own, so it is kept in the browser and not in links.

const KEY = "hang-assets-theme";

export const THEMES = ["auto", "light", "dark"];

export function savedTheme() {
  return withStorage((storage) => storage.getItem(KEY)) ?? "auto";
}

/** @param {string} theme */
export function applyTheme(theme) {
  document.documentElement.dataset.theme = theme;
  withStorage((storage) => storage.setItem(KEY, theme));
}

/** @template Result @param {(storage: Storage) => Result} use */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch (error) {
    // A browser that blocks storage still gets the theme, for this visit.
    if (error instanceof DOMException) return null;
    throw error;
  }
}
