import { InputError } from "../../common/errors.ts";
import { pathFrom } from "../../common/files.ts";
import { oneLine } from "../../common/text.ts";
import { allPass } from "../../rules/endings.ts";
import type { Checkout } from "../../store/checkout.ts";
import { keepTree } from "../../workspace/checkpoints/take.ts";
import type { Round } from "../gate.ts";
import { sortChange } from "../judge/sort.ts";
import { ChecksInCopy } from "./copy.ts";
import { NO_GIT } from "./findings.ts";
import { overlaysFor } from "./overlays.ts";
import { failsThere, readsElsewhere } from "./runs.ts";

/** Refuses --proof strict where no claim could ever be proved. */
export async function requireProvable(checkout: Checkout, { results, checks }: Round): Promise<void> {
  const refuse = (why: string) => new InputError(`--proof strict cannot work here. ${why}. Or use --proof ask.`);
  const { repo } = checkout;
  if (!repo) throw refuse(NO_GIT);
  // A check that fails now can be evidence by itself, and a story's own checks are not known yet.
  if (!checks.length || !allPass(results)) return;

  const state = await keepTree(checkout, repo);
  const change = sortChange({ top: repo.top, folder: pathFrom(repo.top, checkout.dir), files: [] }, checks, []);
  const copy = new ChecksInCopy(checkout, repo, { state, change, overlays: overlaysFor(change) });
  const obstacles: string[] = [];
  for (const check of checks) {
    const obstacle = copy.obstacle(check) ?? (await obstacleInCopy(copy, check));
    if (!obstacle) return;
    obstacles.push(obstacle);
  }
  throw refuse([...obstacles, ...copy.shortcomings].join(". "));
}

async function obstacleInCopy(copy: ChecksInCopy, check: string): Promise<string | undefined> {
  const unaltered = await copy.run("unaltered", check);
  // The log goes with the run that is refused, so its last words are given here.
  if (!unaltered.ok) return failsThere({ ...unaltered, log: `"${oneLine(unaltered.detail?.slice(-200) ?? "")}"` });
  const blind = (await copy.hasCode()) && (await copy.run("brokenCode", check)).ok;
  return blind ? readsElsewhere(check) : undefined;
}
