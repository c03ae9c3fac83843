// Reads the tables of numbers that src/format/packed.c writes.
/* exported TableReader, unzigzag */
"use strict";

class TableReader {
  #bytes;
  #at = 0;

  /** @param {string} base64 */
  static async unpack(base64) {
    try {
      const text = atob(base64);
      const bytes = new Uint8Array(text.length);
      for (let i = 0; i < text.length; i++) {
        bytes[i] = text.charCodeAt(i);
      }
      const plain = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
      return new TableReader(new Uint8Array(await new Response(plain).arrayBuffer()));
    } catch (cause) {
      throw new Error("its profile is damaged or cut off", { cause });
    }
  }

  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.#bytes = bytes;
  }

  /** @returns {number} */
  number() {
    return this.#fill(new Float64Array(2))[1];
  }

  /**
   * @param {number} columns
   * @returns {Float64Array[]} Rows count from 1, and row 0 is zeros.
   */
  table(columns) {
    const rows = this.number();
    return Array.from({ length: columns }, () => this.#fill(new Float64Array(rows + 1)));
  }

  /**
   * For the large tables, whose numbers are all small. Integers take half the memory and are quicker to work with.
   * @param {number} columns
   * @returns {Int32Array<ArrayBuffer>[]}
   */
  integerTable(columns) {
    const rows = this.number();
    return Array.from({ length: columns }, () => this.#fillIntegers(new Int32Array(rows + 1)));
  }

  /**
   * @param {Float64Array} sizes
   * @returns {string[]}
   */
  strings(sizes) {
    const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
    const rest = this.#bytes.subarray(this.#at);
    const whole = decoder.decode(rest);
    let at = 0;
    // One slice is much faster than one decoding, but only ASCII has a character for each byte.
    return Array.from(sizes, (size) =>
      whole.length === rest.length ? whole.slice(at, (at += size)) : decoder.decode(rest.subarray(at, (at += size))),
    );
  }

  /** @param {Int32Array<ArrayBuffer>} column */
  #fillIntegers(column) {
    const bytes = this.#bytes;
    let at = this.#at;
    for (let row = 1; row < column.length; row++) {
      let byte = bytes[at++];
      let value = byte & 127;
      for (let shift = 7; byte >= 128; shift += 7) {
        byte = bytes[at++];
        value |= (byte & 127) << shift;
      }
      column[row] = value;
    }
    this.#at = at;
    return column;
  }

  /** @param {Float64Array} column */
  #fill(column) {
    const bytes = this.#bytes;
    let at = this.#at;
    for (let row = 1; row < column.length; row++) {
      let byte = bytes[at++];
      // Many columns are all zeros, and then their memory is never touched.
      if (byte === 0) {
        continue;
      }
      let value = byte & 127;
      for (let scale = 128; byte >= 128; scale *= 128) {
        byte = bytes[at++];
        value += (byte & 127) * scale;
      }
      column[row] = value;
    }
    this.#at = at;
    return column;
  }
}

/** @param {number} code */
function unzigzag(code) {
  return code % 2 ? -(code + 1) / 2 : code / 2;
}
