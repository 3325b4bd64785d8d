import { InputError } from "../common/errors.ts";
import { timestamp } from "../common/units.ts";
import { git, gitMaybe } from "../git/git.ts";
import type { Repo } from "../git/repo.ts";
import { restoreTree } from "../git/restore.ts";
import type { EventOf } from "../rules/events.ts";
import { allEvents } from "../store/journal.ts";
import type { Loop } from "../store/loop.ts";
import { isDriven, isLive, runsAround, sameTree } from "../store/runs.ts";
import { leftOut } from "../workspace/checkpoints.ts";
import { recordMissedEnding } from "./end.ts";

/** An iteration's checkpoint; the latest if none is named. */
export async function findCheckpoint(loop: Loop, iteration?: number): Promise<EventOf<"checkpoint"> & { repo: Repo }> {
  const { repo, run } = loop;
  const all = allEvents(loop.journal.folder).filter((event) => event.type === "checkpoint");
  if (!repo || !all.length)
    throw new InputError(`Run ${run.id} has no checkpoints. They need git, and no --no-checkpoints.`);
  const found = all.findLast((event) => event.iteration === (iteration ?? event.iteration));
  if (!found)
    throw new InputError(
      `Run ${run.id} has no checkpoint ${iteration}. Give a number from 0 to ${all.at(-1)?.iteration}.`,
    );
  if (!(await gitMaybe(repo, ["cat-file", "-t", found.tree])))
    throw new InputError(`The checkpoints of run ${run.id} have been pruned. See what it did with: ralph log`);
  return { ...found, repo };
}

/** Restores the files as an iteration left them, after saving all that this will touch. */
export async function rollback(
  loop: Loop,
  iteration: number,
): Promise<{ changed: number; skipped: string[]; saved: string }> {
  const { repo, tree } = await findCheckpoint(loop, iteration);
  const running = runsAround(loop.dir).filter((each) => each.run.status === "running" && sameTree(each, loop.dir));
  for (const other of running) {
    const { id } = other.run;
    if (isLive(other) || (other.driver.staysAlive && isDriven(other))) {
      throw new InputError(`Loop ${id} is running in this work tree. First type: ralph pause --run ${id}`);
    }
    await recordMissedEnding(other);
  }
  let saved = "";
  const save = async (now: string) => {
    saved = `refs/ralph/saved/${timestamp()}-${now.slice(0, 7)}`;
    await git(repo, ["update-ref", saved, now]);
  };
  const result = await restoreTree(repo, {
    tree,
    leftOut: leftOut(loop, String(iteration)),
    index: loop.path("scratch-index"),
    save,
  });
  loop.record({ type: "rolled-back", iteration, saved });
  return { ...result, saved };
}
