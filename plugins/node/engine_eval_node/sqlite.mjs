// Reads whole tables of a SQLite file (https://www.sqlite.org/fileformat2.html), because Node before 22.5
// has no SQLite of its own. It needs what a profile promises: UTF-8, rowid tables and no journal.
import { readFileSync } from "node:fs";

const INTERIOR_PAGE = 5;
const INTEGER_BYTES = [0, 1, 2, 3, 4, 6, 8];

function varint(bytes, at) {
  let value = 0;
  for (let n = 0; n < 8; n++) {
    value = value * 128 + (bytes[at + n] & 0x7f);
    if (bytes[at + n] < 0x80) return [value, at + n + 1];
  }
  return [value * 256 + bytes[at + 8], at + 9];
}

function decodeRecord(bytes) {
  const values = [];
  let [body, at] = varint(bytes, 0);
  for (const headerEnd = body; at < headerEnd; ) {
    let type;
    [type, at] = varint(bytes, at);
    const size = type >= 12 ? (type - 12) >> 1 : type === 7 ? 8 : (INTEGER_BYTES[type] ?? 0);
    if (type === 0) values.push(null);
    else if (type <= 5) values.push(bytes.readIntBE(body, size));
    else if (type === 6) values.push(Number(bytes.readBigInt64BE(body)));
    else if (type === 7) values.push(bytes.readDoubleBE(body));
    else if (type <= 9) values.push(type - 8);
    else values.push(bytes.toString("utf8", body, body + size));
    body += size;
  }
  return values;
}

export class Database {
  constructor(path) {
    this.file = readFileSync(path);
    const stated = this.file.readUInt16BE(16);
    this.pageSize = stated === 1 ? 65536 : stated;
    this.usable = this.pageSize - this.file[20];
    this.roots = new Map([...this.#scan(1)].map(([, name, , root]) => [name, root]));
  }

  /** Each row of a table, as an array in the order of its columns. */
  rows(table) {
    return this.#scan(this.roots.get(table));
  }

  #page(number) {
    return this.file.subarray((number - 1) * this.pageSize, number * this.pageSize);
  }

  *#scan(number) {
    const page = this.#page(number);
    const header = number === 1 ? 100 : 0;
    const interior = page[header] === INTERIOR_PAGE;
    for (let n = 0; n < page.readUInt16BE(header + 3); n++) {
      const cell = page.readUInt16BE(header + (interior ? 12 : 8) + 2 * n);
      if (interior) yield* this.#scan(page.readUInt32BE(cell));
      else yield decodeRecord(this.#payload(page, cell));
    }
    if (interior) yield* this.#scan(page.readUInt32BE(header + 8));
  }

  #payload(page, cell) {
    const [size, afterSize] = varint(page, cell);
    const [, start] = varint(page, afterSize);
    if (size <= this.usable - 35) return page.subarray(start, start + size);
    // A long row keeps its head here and the rest on a chain of overflow pages.
    const least = Math.floor(((this.usable - 12) * 32) / 255) - 23;
    const fitted = least + ((size - least) % (this.usable - 4));
    const local = fitted <= this.usable - 35 ? fitted : least;
    const pieces = [page.subarray(start, start + local)];
    for (let next = page.readUInt32BE(start + local); next; next = this.#page(next).readUInt32BE(0)) {
      pieces.push(this.#page(next).subarray(4, this.usable));
    }
    return Buffer.concat(pieces, size);
  }
}
