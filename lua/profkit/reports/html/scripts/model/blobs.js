// Reads what blob.lua wrote into the page.

/**
 * @typedef {[blob: string, offset: number, size: number]} Slice
 *
 * A table of columns. A column that is all 0 is absent.
 * @typedef {{ count: number } & Record<string, Slice | number | undefined>} Packed
 * @typedef {{ count: number, place?: Slice, values: Slice }} PackedList
 */

/** @param {string} base64 of gzip */
function inflate(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) {
    bytes[i] = text.charCodeAt(i);
  }
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).arrayBuffer();
}

const TYPES = { 1: Uint8Array, 2: Uint16Array, 4: Int32Array, 8: Float64Array };

export class Blobs {
  /** @param {Map<string, ArrayBuffer>} buffers */
  constructor(buffers) {
    this.buffers = buffers;
  }

  /** @param {string[][]} encoded pairs of name and content */
  static async from(encoded) {
    const buffers = await Promise.all(encoded.map(([, base64]) => inflate(base64)));
    return new Blobs(new Map(encoded.map(([name], i) => [name, buffers[i]])));
  }

  /** @param {Slice} slice */
  bytes([blob, offset, size]) {
    return new Uint8Array(/** @type {ArrayBuffer} */ (this.buffers.get(blob)), offset, size);
  }

  /** @param {Slice} slice */
  text(slice) {
    return new TextDecoder("utf-8", { ignoreBOM: true }).decode(this.bytes(slice));
  }

  /** @param {Slice} slice */
  lines(slice) {
    return this.text(slice).split("\n").slice(0, -1);
  }

  /**
   * A list whose distinct values were written once. A blank is "".
   * @param {PackedList} packed
   */
  list(packed) {
    const values = ["", ...this.lines(packed.values)];
    return Array.from(this.column(packed, "place"), (place) => values[place]);
  }

  /**
   * A column has the lowest byte of every cell, then the next.
   * @param {Packed} table
   * @param {string} name
   */
  column(table, name) {
    const { count } = table;
    if (table[name] === undefined) {
      return new Float64Array(count);
    }
    const planes = this.bytes(/** @type {Slice} */ (table[name]));
    const width = /** @type {1 | 2 | 4 | 8} */ (planes.length / count);
    const cells = new Uint8Array(planes.length);
    for (let rank = 0; rank < width; rank++) {
      for (let row = 0; row < count; row++) {
        cells[row * width + rank] = planes[rank * count + row];
      }
    }
    return new Float64Array(new TYPES[width](cells.buffer));
  }
}
