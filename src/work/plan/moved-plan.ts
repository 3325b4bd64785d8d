import { existsSync, mkdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { pathFrom, rename } from "../../common/files.ts";
import { addedPaths } from "../../git/diff.ts";
import { absolutePath } from "../../git/paths.ts";
import type { Checkout } from "../../store/checkout.ts";
import { planPath } from "../../store/plan-files.ts";

/** Some projects file a finished plan under completed/. The loop still needs it, and there must not be two. */
export async function movePlanBack(checkout: Checkout): Promise<string[]> {
  const { repo, lane, loop } = checkout;
  const path = join(checkout.dir, pathFrom(loop.main.dir, planPath(loop)));
  if (!repo || existsSync(path) || !lane.before.tree || !lane.checkpoint) return [];
  const added = await addedPaths(repo, lane.before.tree, lane.checkpoint);
  const moved = added.map((each) => absolutePath(repo, each)).find((each) => basename(each).endsWith(basename(path)));
  if (!moved || !existsSync(moved)) return [];
  mkdirSync(dirname(path), { recursive: true });
  rename(moved, path);
  const text = `Moved the plan back from ${pathFrom(checkout.dir, moved)}. It stays at ${pathFrom(checkout.dir, path)} while the loop runs.`;
  checkout.notice(text);
  return [text];
}
