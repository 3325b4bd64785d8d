// With no git, copies of the files stand in for the baseline's tree.

import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { orUndefined } from "../../common/errors.ts";
import { sizeOf, stampOf } from "../../common/files.ts";
import { LIMITS } from "../../common/limits.ts";
import { isResidue } from "../../project/judge-files.ts";
import type { Checkout } from "../../store/checkout.ts";
import { baselinePart } from "../baseline.ts";
import { copyOf, differsFrom, KEPT_FILE, type KeptFile, keepCopyOf } from "../copies.ts";
import { type Change, type ChangedFile, readOnDisk } from "./change.ts";

/** By path. One that is too large to copy has only its stamp. */
type Recorded = Record<string, Partial<KeptFile>>;

const recordedFiles = baselinePart<Recorded>("files", z.record(z.string(), z.partial(KEPT_FILE)));

/** With `since`, only what has been written after that time, while the run was stopped. */
export function recordFiles(checkout: Checkout, since = 0): void {
  const isOlder = (path: string) => (orUndefined(() => statSync(join(checkout.dir, path)).mtimeMs) ?? 0) <= since;
  const earlier = Object.entries((since > 0 && recordedFiles.read(checkout)) || {});
  const record = (path: string) => {
    const full = join(checkout.dir, path);
    const copy = sizeOf(full) <= LIMITS.judgedFile ? orUndefined(() => keepCopyOf(checkout, path)) : undefined;
    return [path, copy ?? { stamp: stampOf(full) }] as const;
  };
  const paths = filesIn(checkout.dir);
  const fresh = paths?.filter((path) => !since || !isOlder(path)).map(record);
  recordedFiles.write(checkout, fresh && Object.fromEntries([...earlier, ...fresh]));
}

/** What has changed since the baseline; undefined if the folder is too large to follow. */
export function changeSinceRecord(checkout: Checkout): Change | undefined {
  const recorded = recordedFiles.read(checkout);
  const paths = filesIn(checkout.dir);
  if (!recorded || !paths) return undefined;
  const files = [...new Set([...Object.keys(recorded), ...paths])].flatMap((path): ChangedFile[] => {
    const kept = recorded[path];
    const full = join(checkout.dir, path);
    if (kept && !differsFrom({ hash: "", ...kept }, full)) return [];
    const before = kept && { text: (kept.hash && readOnDisk(copyOf(checkout.loop, kept.hash))) ?? "" };
    const text = readOnDisk(full);
    return [{ path, before, after: text === undefined ? undefined : { text } }];
  });
  return { top: checkout.dir, folder: "", files };
}

function filesIn(dir: string): string[] | undefined {
  const files: string[] = [];
  const folders = [""];
  for (const folder of folders) {
    for (const entry of orUndefined(() => readdirSync(join(dir, folder), { withFileTypes: true })) ?? []) {
      const path = folder + entry.name + (entry.isDirectory() ? "/" : "");
      if (isResidue(path) || /^\.(git|claude)$/.test(entry.name)) continue;
      if (entry.isDirectory()) folders.push(path);
      else if (entry.isFile()) files.push(path);
    }
    if (files.length + folders.length > LIMITS.filesWithoutGit) return undefined;
  }
  return files;
}
