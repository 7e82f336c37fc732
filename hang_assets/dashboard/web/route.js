// The whole view lives in the URL's fragment, so that the site works from any folder of any host.

/** @typedef {Record<string, string | null | undefined>} Changes An empty value removes the parameter. */

const CARRIED = ["dataset", "thread"];

export function currentRoute() {
  const [path, ...query] = location.hash.replace(/^#\/?/, "").split("?");
  return { view: path || "overview", params: new URLSearchParams(query.join("?")) };
}

/** @param {string} name */
export function param(name) {
  return currentRoute().params.get(name) ?? "";
}

/** A link to another view of the same dataset and thread. @param {string} view @param {Changes} params */
export function linkTo(view, params = {}) {
  return fragment(view, { ...Object.fromEntries(CARRIED.map((name) => [name, param(name)])), ...params });
}

/** Show this view with some parameters changed. Back undoes it. @param {Changes} changes */
export function go(changes) {
  location.hash = linkWith(changes);
}

/** Note in the URL a change that the view has made by itself. @param {Changes} changes */
export function remember(changes) {
  history.replaceState(history.state, "", linkWith(changes));
}

/** A link to this view with some parameters changed. @param {Changes} changes */
export function linkWith(changes) {
  const { view, params } = currentRoute();
  return fragment(view, { ...Object.fromEntries(params), ...changes });
}

/** @param {string} view @param {Changes} params */
function fragment(view, params) {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(params)) if (value) query.set(name, value);
  return `#/${view}${query.size ? `?${query}` : ""}`;
}
