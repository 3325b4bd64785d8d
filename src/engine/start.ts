import { basename, join } from "node:path";
import { InputError } from "../common/errors.ts";
import { remove } from "../common/files.ts";
import { oneLine } from "../common/text.ts";
import { releaseBranch, worktreeFor } from "../delivery/branch.ts";
import { dropCheckpoints, prune } from "../delivery/prune.ts";
import { isTracked } from "../git/git.ts";
import { FLAG_ONLY_KEYS, omit, type Settings } from "../options/table.ts";
import { workKindOf } from "../options/work.ts";
import type { Driver } from "../state/events.ts";
import { createRun, freeFileName } from "../store/create.ts";
import { excludeFromGit } from "../store/exclude.ts";
import { withLock } from "../store/lock.ts";
import type { Loop } from "../store/loop.ts";
import { MAIN_FILE, sessionPointer, storeOf } from "../store/places.ts";
import { belongsTo, isDriven, isLive, runsAround, sameTree } from "../store/runs.ts";
import { markerPath } from "../store/state-file.ts";
import { editState, renderState, type State } from "../store/state-format.ts";
import { tell } from "../store/told.ts";
import { showEnded } from "../workspace/commands/leftovers.ts";
import { removeCheckouts } from "../workspace/places.ts";
import { recordMissedEnding } from "./end.ts";
import type { StartPreview } from "./preview.ts";

/** Creates a run and its state file. `prepareRun` comes next. */
export async function start(
  { dir, repo, prompt, settings, worktree, about, issue, makesPlan, notices }: StartPreview,
  driver: Driver,
): Promise<Loop> {
  const others = runsAround(dir);
  const said = [...notices];
  const isLeftOpen = ({ run, main }: Loop) => run.status === "running" || !!main.lane.takeback;
  const abandoned = others.filter((each) => isLeftOpen(each) && belongsTo(each, dir) && !isDriven(each));
  for (const other of abandoned) {
    const ended = await recordMissedEnding(other);
    if (ended.length)
      said.push(`Ended an agent that run ${other.run.id} left behind when it died: ${showEnded(ended)}`);
  }
  const tracked = await isTracked(repo, join(dir, ".claude", MAIN_FILE));
  excludeFromGit(dir);
  await releaseBranch(worktree?.holder);
  const loop = await withLock(storeOf(dir), () => {
    const neighbours = requireFreeWorkTree(dir, settings);
    if (neighbours.length) said.push(`Another loop (${neighbours.join(", ")}) is working on the same files.`);
    const own = worktree && ((id: string) => worktreeFor(dir, worktree, id));
    const fields = {
      active: true,
      iteration: 1,
      session_id: driver.session,
      started_at: `${new Date().toISOString().slice(0, 19)}Z`,
    };
    const state = (id: string) => ({
      file: freeFileName(dir, id, tracked),
      text: renderState({ ...fields, run_id: id, ...settings }, prompt),
    });
    return createRun({ dir, driver, settings, about, issue, makesPlan, state, worktree: own });
  });
  loop.undoSteps = [() => discard(loop)];
  tell(loop, said);
  await prune(others);
  return loop;
}

/** Makes a run of a state file that has none. The file's flag-only options are dropped. */
export async function adopt(
  dir: string,
  path: string,
  state: State,
  driver: Driver,
  created?: (loop: Loop) => void,
): Promise<Loop> {
  excludeFromGit(dir);
  return withLock(storeOf(dir), () => {
    if (runsAround(dir).some((other) => other.statePath === path && isDriven(other)))
      throw new InputError("Another command has just taken that loop. See: ralph status");
    const flagOnlyKeys = FLAG_ONLY_KEYS.filter((key) => state.settings[key] !== undefined);
    const { iteration = 1 } = state.fields;
    const edits = { ...Object.fromEntries(flagOnlyKeys.map((key) => [key, undefined])), session_id: driver.session };
    const ours = (id: string) => ({ file: basename(path), text: editState(state, { ...edits, run_id: id }) });
    const loop = createRun({
      dir,
      driver,
      settings: omit(state.settings, FLAG_ONLY_KEYS),
      about: state.prompt,
      state: ours,
    });
    created?.(loop);
    const dropped = flagOnlyKeys.map((key) => `${key}: ${oneLine(JSON.stringify(state.settings[key]))}`);
    if (dropped.length) loop.notice(`Left out, since only a flag can set them: ${dropped.join(", ")}`);
    loop.record({
      type: "iteration-started",
      iteration: Math.max(1, iteration),
      cap: state.settings.max_iterations ?? 0,
      before: {},
    });
    return loop;
  });
}

/** Removes a run that was refused before its first iteration. */
async function discard(loop: Loop): Promise<void> {
  await dropCheckpoints(loop);
  removeCheckouts(loop);
  remove(loop.statePath);
  remove(markerPath(loop));
  remove(sessionPointer(loop.store, loop.run.session));
  remove(loop.journal.folder);
}

/** A plan or a climb shares its work tree with no other live loop. Returns the ids of those that may. */
export function requireFreeWorkTree(dir: string, settings: Settings, except?: string): string[] {
  if (settings.worktree) return [];
  const live = runsAround(dir).filter((other) => other.run.id !== except && sameTree(other, dir) && isLive(other));
  const exclusiveOf = (other: Loop) =>
    [settings, other.settings].map(workKindOf).find((kind) => kind.needsCheckoutToItself);
  const clash = live.find(exclusiveOf);
  if (!clash) return live.map((other) => other.run.id);
  throw new InputError(
    `${exclusiveOf(clash)?.name} needs the work tree to itself, and loop ${clash.run.id} is running here. Wait for it, or type: ralph cancel --run ${clash.run.id}`,
  );
}
