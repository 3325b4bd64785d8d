import { closeSync, openSync, readSync } from "node:fs";
import { patiently } from "./files.ts";
import { LIMITS, MB } from "./limits.ts";

export interface Splitter {
  write(chunk: Buffer): void;
  /** Hands over a last line that has no line end. */
  end(): void;
  /** Bytes since the last line end. */
  pending(): number;
}

/** Splits bytes into lines in bounded memory. A line over the limit is dropped. */
export function splitLines(onLine: (line: Buffer) => void): Splitter {
  let parts: Buffer[] = [];
  let size = 0;
  const finish = (last: Buffer) => {
    if (size + last.length <= LIMITS.line) onLine(size ? Buffer.concat([...parts, last]) : last);
    parts = [];
    size = 0;
  };
  return {
    write(chunk) {
      let start = 0;
      for (let end = chunk.indexOf(10); end >= 0; end = chunk.indexOf(10, start)) {
        finish(chunk.subarray(start, end));
        start = end + 1;
      }
      size += chunk.length - start;
      if (size > LIMITS.line) parts = [];
      else if (start < chunk.length) parts.push(Buffer.from(chunk.subarray(start)));
    },
    end: () => size && finish(Buffer.alloc(0)),
    pending: () => size,
  };
}

/** Reads a file from an offset through one reused buffer, and returns the offset of its end. */
export function readChunks(path: string, from: number, onChunk: (chunk: Buffer) => void): number {
  const fd = patiently(() => openSync(path, "r"));
  try {
    const buffer = Buffer.allocUnsafe(MB / 16);
    for (let at = from; ; ) {
      const count = readSync(fd, buffer, 0, buffer.length, at);
      if (!count) return at;
      onChunk(buffer.subarray(0, count));
      at += count;
    }
  } finally {
    closeSync(fd);
  }
}

/** The object on a line of JSON Lines; undefined for anything else. */
export function parseLine<T>(line: Buffer): T | undefined {
  if (line[0] !== 0x7b) return undefined;
  try {
    return JSON.parse(line.toString()) as T;
  } catch {
    return undefined;
  }
}
