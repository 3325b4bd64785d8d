import { join, posix } from "node:path";
import type { Round } from "../../gates/gate.ts";
import { exclusions, inclusions, matcherFor } from "../../gates/globs.ts";
import type { Change } from "../../gates/judge/change.ts";
import { changeBetween, readerOf } from "../../gates/judge/change.ts";
import { sortChange } from "../../gates/judge/sort.ts";
import { doubtsInDiff } from "../../gates/proof/diff.ts";
import { doubtsSince, onlyWork } from "../../gates/proof/examine.ts";
import { overlaysFor } from "../../gates/proof/overlays.ts";
import type { Settings } from "../../options/table.ts";
import { scoreCommand } from "../../options/table.ts";
import { isManifest, isSource, roleByName } from "../../project/judge-files.ts";
import { Trace } from "../../project/trace.ts";
import { showDoubt } from "../../state/proof.ts";
import type { Checkout } from "../../store/checkout.ts";
import { repoOf } from "../../workspace/repo.ts";

// A score can be improved by changing how it is taken.

/** The project's files that the score's command runs, as far as its text tells. Paths are from the top. */
export function scriptsOfScore(
  change: Change,
  side: "before" | "after",
  { judge_files = [], ...settings }: Settings,
): string[] {
  const read = readerOf(change, side);
  const isTakenAway = exclusions(join(change.top, change.folder), judge_files);
  const { scripts } = new Trace(read, true).follow(scoreCommand(settings) ?? "", change.folder);
  const local = (path: string) => posix.relative(`/${change.folder}`, `/${path}`);
  return [...scripts].filter((path) => read(path) !== undefined && !isManifest(path) && !isTakenAway(local(path)));
}

/** How an attempt has changed the score's scripts or the judge, by its diff alone. */
export async function gamingIn(checkout: Checkout, best: string, candidate: string): Promise<string[]> {
  const { settings, dir } = checkout;
  const { judge_files: globs = [], verify = [] } = settings;
  const whole = onlyWork(checkout, await changeBetween(repoOf(checkout), dir, best, candidate));
  const change = sortChange(whole, [scoreCommand(settings) ?? "", ...verify], globs);
  const scripts = [...scriptsOfScore(whole, "before", settings), ...scriptsOfScore(whole, "after", settings)];
  const { oldTestsOnly } = overlaysFor(change);
  const isNamed = matcherFor(dir, inclusions(globs));

  const faults = change.files.flatMap(({ path, role, before }) => {
    const local = posix.relative(`/${change.folder}`, `/${path}`);
    const isNewTest = !before && roleByName(local) === "test" && isSource(path);
    if (scripts.includes(path)) return `${path}: the score's command runs this`;
    if (role !== "code" && isNamed(local) && !isNewTest) return `${path}: --judge-files names this`;
    const isSetup = role === "setup" || (isManifest(path) && oldTestsOnly.has(path));
    return isSetup ? `${path}: this configures the score or a check` : [];
  });
  return [...faults, ...doubtsInDiff(change.files).map(showDoubt)];
}

/** The old tests that an attempt has edited must pass on its code, wherever its own do. */
export async function doubtsInReplay(checkout: Checkout, best: string, round: Round): Promise<string[]> {
  const checks = round.results.filter(({ kind, ok }) => kind === "verify" && ok).map(({ name }) => name);
  if (!checks.length) return [];
  const doubts = await doubtsSince(checkout, repoOf(checkout), best, { ...round, checks });
  return doubts.map(showDoubt);
}
