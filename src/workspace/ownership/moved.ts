import { orUndefined } from "../../common/errors.ts";
import { readSlice } from "../../common/files.ts";
import { MB } from "../../common/limits.ts";
import { withoutMatches } from "../../common/lists.ts";
import { fileAt } from "../../git/history.ts";
import type { GitPath } from "../../git/paths.ts";
import { absolutePath, statOf } from "../../git/paths.ts";
import type { Repo } from "../../git/repo.ts";
import type { Checkout } from "../../store/checkout.ts";
import { recordTracked } from "./observe.ts";
import { ownershipOf, readOwnership } from "./rule.ts";

const MOST_COMPARED = 50;

/** A tracked file stays in git when it is moved, though its new name looks secret. Returns whether any was. */
export async function recordMovedFiles(checkout: Checkout, repo: Repo, withheld: GitPath[]): Promise<boolean> {
  const base = checkout.lane.base ?? checkout.run.first?.tree;
  const gone = withheld.length ? (readOwnership(checkout).tracked ?? []).filter((path) => !statOf(repo, path)) : [];
  if (!base || !gone.length) return false;
  const linesOf = (bytes?: Buffer) => bytes?.toString("latin1").split(/\r?\n/).filter(Boolean) ?? [];
  const originals = await Promise.all(
    gone.slice(0, MOST_COMPARED).map(async (path) => linesOf(await fileAt(repo, base, path))),
  );
  const ownership = ownershipOf(checkout);
  const isMoved = (path: GitPath) => {
    const lines = linesOf(orUndefined(() => readSlice(absolutePath(repo, path), 0, MB)));
    // As git tells a rename: half of it is the same.
    const isLike = (original: string[]) => withoutMatches(lines, original, String).length <= lines.length / 2;
    return lines.length > 0 && originals.some(isLike);
  };
  const moved = withheld.filter((path) => ownership.of(path) === "secret" && isMoved(path));
  if (moved.length) recordTracked(checkout, moved);
  return moved.length > 0;
}
