// Reading the binary files, whose layout dashboard/files/blocks.py describes.

const COLUMN_TYPES = { uint8: Uint8Array, uint16: Uint16Array, uint32: Uint32Array, float64: Float64Array };
const LENGTH_BYTES = 4;
const ALIGNMENT = 8;

/** Give each block of a file as one object, of its plain values and its columns. @param {ArrayBuffer} file */
export async function readBlocks(file) {
  const blocks = [];
  let at = 0;
  do {
    const length = new DataView(file).getUint32(at, true);
    blocks.push(new Uint8Array(file, at + LENGTH_BYTES, length));
    at += LENGTH_BYTES + length;
  } while (at < file.byteLength);
  return Promise.all(blocks.map(readBlock));
}

/** Make one block of the parts of a table. @param {any[]} blocks */
export function joinBlocks(blocks) {
  const joined = Object.assign({}, ...blocks);
  for (const name of Object.keys(joined)) {
    const parts = blocks.filter((block) => name in block).map((block) => block[name]);
    if (parts.length > 1) joined[name] = Array.isArray(parts[0]) ? [].concat(...parts) : joinColumns(parts);
  }
  return joined;
}

/** The result has the widest of their types. @param {any[]} parts */
function joinColumns(parts) {
  const widest = parts.reduce((one, other) => (other.BYTES_PER_ELEMENT > one.BYTES_PER_ELEMENT ? other : one));
  const joined = new widest.constructor(parts.reduce((rows, part) => rows + part.length, 0));
  let at = 0;
  for (const part of parts) {
    joined.set(part, at);
    at += part.length;
  }
  return joined;
}

/** @param {Uint8Array<ArrayBuffer>} compressed @returns {Promise<any>} */
async function readBlock(compressed) {
  const { readable, writable } = new DecompressionStream("deflate");
  const writer = writable.getWriter();
  const [content] = await Promise.all([new Response(readable).arrayBuffer(), writer.write(compressed), writer.close()]);
  const length = new DataView(content).getUint32(0, true);
  /** @type {{values: Record<string, unknown>, columns: [string, keyof COLUMN_TYPES, number][]}} */
  const { values, columns } = JSON.parse(new TextDecoder().decode(new Uint8Array(content, LENGTH_BYTES, length)));
  let at = LENGTH_BYTES + length;
  for (const [name, type, rows] of columns) {
    const column = new COLUMN_TYPES[type](content, Math.ceil(at / ALIGNMENT) * ALIGNMENT, rows);
    values[name] = column;
    at = column.byteOffset + column.byteLength;
  }
  return values;
}
