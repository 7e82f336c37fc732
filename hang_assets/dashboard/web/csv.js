/** @typedef {string | number | null} Cell */

const LONGEST_NAME = 200;

/** @param {string[]} nameParts These say what the rows are of. @param {Cell[][]} rows The headings come first. */
export function downloadCsv(nameParts, rows) {
  // Without the byte order mark, Excel reads UTF-8 as another encoding.
  const text = `\ufeff${rows.map((row) => `${row.map(cellText).join(",")}\r\n`).join("")}`;
  const name = nameParts.filter(Boolean).map((part) => part.replace(/[^\w.=-]+/g, "_"));
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "text/csv;charset=utf-8" }));
  link.download = `${name.join("-").slice(0, LONGEST_NAME)}.csv`;
  link.click();
  URL.revokeObjectURL(link.href);
}

/** @param {Cell} cell */
function cellText(cell) {
  if (typeof cell !== "string") return cell === null ? "" : String(cell);
  return `"${keptAsText(cell).replaceAll('"', '""')}"`;
}

/** Even in quotes, a spreadsheet runs what starts as a formula does, and rounds what looks like a number. @param {string} text */
function keptAsText(text) {
  if (/^\d[\d.:/-]*(e\d+)?$/i.test(text)) return `="${text}"`;
  return /^\s*[=+\-@＝＋－＠]|^[\t\r\n]/.test(text) ? `'${text}` : text;
}
