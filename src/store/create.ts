import { existsSync } from "node:fs";
import { join } from "node:path";
import { pathFrom, writeAtomic } from "../common/files.ts";
import { oneLine } from "../common/text.ts";
import { findRepo } from "../git/repo.ts";
import type { Settings } from "../options/table.ts";
import { DRIVERS } from "../rules/drivers.ts";
import type { IssueRef } from "../state/events.ts";
import { type Driver, JOURNAL_VERSION, type OwnWorktree } from "../state/events.ts";
import { Journal } from "./journal.ts";
import { Loop } from "./loop.ts";
import { MAIN_FILE, sessionPointer, storeOf } from "./places.ts";
import { COPY, placeMarker } from "./state-file.ts";

export function freeFileName(dir: string, id: string, mainIsTracked: boolean): string {
  return mainIsTracked || existsSync(join(dir, ".claude", MAIN_FILE)) ? `ralph-loop.${id}.local.md` : MAIN_FILE;
}

/** Call before the journal says so, since a loop that its session does not point to has lost that session. */
export function pointSessionAt(store: string, id: string, { mode, session }: Driver): void {
  if (!DRIVERS[mode].staysAlive) writeAtomic(sessionPointer(store, session), id, { durable: false });
}

export interface NewRun {
  dir: string;
  driver: Driver;
  settings: Settings;
  /** What the run is about, for views. */
  about: string;
  issue?: IssueRef;
  makesPlan?: boolean;
  worktree?(id: string): OwnWorktree;
  /** The name and the text of its state file, given its id. */
  state(id: string): { file: string; text: string };
}

/** Call under the lock. The copy of the state comes first, so that any run with a journal can be resumed. */
export function createRun({ dir, driver, settings, about, issue, makesPlan, state, worktree }: NewRun): Loop {
  const runs = join(storeOf(dir), "runs");
  let id = "";
  // Letters and digits by turns, and none that look alike.
  while (!/^([a-hjkmnp-z][2-9]){2}$/.test(id) || existsSync(join(runs, id)))
    id = Math.random().toString(36).slice(2, 6);
  const folder = join(runs, id);
  const { file, text } = state(id);
  const own = worktree?.(id);
  writeAtomic(join(folder, COPY), text);
  const task = oneLine(about) || (settings.prd ?? settings.prompt_file ?? "");
  const repo = findRepo(dir);
  const place = {
    dir: pathFrom(folder, dir),
    top: repo && pathFrom(folder, repo.top),
    git: !!repo,
    file,
    witnessed: true,
  };
  pointSessionAt(storeOf(dir), id, driver);
  const journal = new Journal(folder);
  journal.append({
    type: "started",
    version: JOURNAL_VERSION,
    id,
    ...driver,
    ...place,
    worktree: own,
    task,
    issue,
    makesPlan,
    settings,
  });
  const loop = new Loop(journal);
  writeAtomic(loop.statePath, text);
  placeMarker(loop);
  return loop;
}
