import { createHash } from "node:crypto";
import { copyFileSync, existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { orUndefined } from "../common/errors.ts";
import { rename, stampOf } from "../common/files.ts";
import { readChunks } from "../common/lines.ts";
import type { Checkout } from "../store/checkout.ts";
import type { Loop } from "../store/loop.ts";

/** A file as it once was. */
export interface KeptFile {
  hash: string;
  stamp?: string;
}

export const KEPT_FILE = z.object({ hash: z.string(), stamp: z.optional(z.string()) });

/** Copies are named by content, so that no test runner takes them for tests. */
export function keepCopyOf(checkout: Checkout, path: string): KeptFile {
  const full = join(checkout.dir, path);
  const stamp = stampOf(full);
  const hash = hashOf(full);
  const copy = copyOf(checkout.loop, hash);
  if (!existsSync(copy)) {
    mkdirSync(checkout.loop.path("protected"), { recursive: true });
    copyFileSync(full, `${copy}.new`);
    rename(`${copy}.new`, copy);
  }
  return { hash, stamp };
}

export function differsFrom({ hash, stamp }: KeptFile, path: string): boolean {
  return stampOf(path) !== stamp && orUndefined(() => hashOf(path)) !== hash;
}

export function copyOf(loop: Loop, hash: string): string {
  return loop.path("protected", hash);
}

function hashOf(path: string): string {
  const hash = createHash("sha256");
  readChunks(path, 0, (chunk) => hash.update(chunk));
  return hash.digest("hex").slice(0, 24);
}
