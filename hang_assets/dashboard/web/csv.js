/** @typedef {string | number | null} Cell */

/** @param {string} name @param {Cell[][]} rows The headings first. */
export function downloadCsv(name, rows) {
  // Without the byte order mark, Excel reads UTF-8 as another encoding.
  const text = `\ufeff${rows.map((row) => `${row.map(cellText).join(",")}\r\n`).join("")}`;
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "text/csv;charset=utf-8" }));
  link.download = `${name}.csv`;
  link.click();
  URL.revokeObjectURL(link.href);
}

/** A spreadsheet runs text that starts as a formula does, even in quotes, unless an apostrophe leads it. @param {Cell} cell */
function cellText(cell) {
  if (typeof cell !== "string") return cell === null ? "" : String(cell);
  return `"${(/^\s*[=+\-@＝＋－＠]|^[\t\r\n]/.test(cell) ? `'${cell}` : cell).replaceAll('"', '""')}"`;
}
