// Build dates are ISO strings, which sort as dates do and know no time zone.

const DAY_MS = 86_400_000;

/** @param {string} date @param {number} days */
export function addDays(date, days) {
  return new Date(Date.parse(date) + days * DAY_MS).toISOString().slice(0, 10);
}

/** @param {string} first @param {string} last */
export function daysBetween(first, last) {
  return Math.round((Date.parse(last) - Date.parse(first)) / DAY_MS);
}

/** Both ends are included. @param {string} first @param {string} last */
export function datesBetween(first, last) {
  return Array.from({ length: daysBetween(first, last) + 1 }, (_, days) => addDays(first, days));
}

/** @param {string} text */
function isDate(text) {
  return /^\d{4}-\d\d-\d\d$/.test(text) && !Number.isNaN(Date.parse(text)) && addDays(text, 0) === text;
}

/** Give a date that is written with or without its hyphens, or null. @param {string} text */
export function parseDate(text) {
  const date = text.trim().replace(/^(\d{4})(\d\d)(\d\d)$/, "$1-$2-$3");
  return isDate(date) ? date : null;
}

/** Give the date in UTC, by which the pipeline goes too. */
export function today() {
  return new Date().toISOString().slice(0, 10);
}
