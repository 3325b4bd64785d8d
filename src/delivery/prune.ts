import { existsSync } from "node:fs";
import { remove } from "../common/files.ts";
import { gitMaybe } from "../git/git.ts";
import { keepsStateFile } from "../state/events.ts";
import type { Loop } from "../store/loop.ts";
import { currentStatus } from "../store/runs.ts";
import { refsOf } from "../workspace/checkpoints/take.ts";

const KEPT_RUNS = 10;
const KEPT_DAYS = 14;

/** A finished run loses its checkpoints and logs once it is both old and not among the latest. Its journal stays. */
export async function prune(newestFirst: Loop[]): Promise<void> {
  for (const loop of newestFirst.slice(KEPT_RUNS)) {
    const old = Date.now() - Date.parse(loop.run.at) > KEPT_DAYS * 86_400_000;
    const bulk = ["left-out", "logs", "index", "forms.jsonl"].map((name) => loop.path(name));
    if (!old || !bulk.some((path) => existsSync(path)) || keepsStateFile(currentStatus(loop).status)) continue;
    await dropCheckpoints(loop);
    for (const path of bulk) remove(path);
  }
}

export async function dropCheckpoints({ homeRepo: repo, run }: Loop): Promise<void> {
  const deletes = repo && (await gitMaybe(repo, ["for-each-ref", "--format=delete %(refname)", `${refsOf(run.id)}/`]));
  if (deletes) await gitMaybe(repo, ["update-ref", "--stdin"], { input: `${deletes}\n` });
}
