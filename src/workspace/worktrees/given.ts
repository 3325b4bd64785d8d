import { lstatSync, readFileSync, readlinkSync } from "node:fs";
import * as z from "zod/mini";
import { orUndefined } from "../../common/errors.ts";
import { readJson, writeAtomic } from "../../common/files.ts";
import { TEXTS } from "../../common/schemas.ts";
import type { GitPath } from "../../git/paths.ts";
import { onDisk, statOf } from "../../git/paths.ts";
import type { Repo } from "../../git/repo.ts";
import type { Checkout } from "../../store/checkout.ts";
import type { Moves } from "../copies/relocate.ts";
import { originsOf } from "../places.ts";

/** What a worktree was given when it was made. */
export interface Given {
  moves: Moves;
  /** Paths from its top. */
  copied: string[];
  /** When it was ready for work. */
  at: number;
}

const GIVEN = z.object({ moves: z.array(z.tuple([z.string(), z.string()])), copied: TEXTS, at: z.number() });

export function givenTo(checkout: Checkout): Given | undefined {
  return readJson(checkout.path("given.json"), GIVEN);
}

export function saveGiven(checkout: Checkout, given: Given): void {
  writeAtomic(checkout.path("given.json"), JSON.stringify(given));
}

/** Whether a file that stays out of git is still as we prepared it. */
export function asGivenTest(checkout: Checkout, repo: Repo): (path: GitPath) => boolean {
  const { at = 0 } = givenTo(checkout) ?? {};
  const origins = originsOf(checkout).slice(1);
  return (path) => {
    const stats = statOf(repo, path);
    // A file that is moved here keeps its mtime. A backup that is restored loses its ctime, but not its content.
    if (stats && Math.max(stats.mtimeMs, stats.ctimeMs) <= at + 1) return true;
    return origins.some((origin) => isSameFile(onDisk(repo, path), onDisk(origin, path)));
  };
}

function isSameFile(one: Buffer, other: Buffer): boolean {
  const compare = () => {
    const [stats, otherStats] = [lstatSync(one), lstatSync(other)];
    if (stats.isSymbolicLink()) return readlinkSync(one) === readlinkSync(other);
    return stats.isFile() && stats.size === otherStats.size && readFileSync(one).equals(readFileSync(other));
  };
  return orUndefined(compare) ?? false;
}
