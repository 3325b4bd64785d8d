import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { InputError } from "../common/errors.ts";
import { listFolder } from "../common/files.ts";
import { findRepo } from "../git/repo.ts";
import { hasRestartedSince, isAlive } from "../process/owner.ts";
import { isCiOpen } from "../state/ci.ts";
import { type Ending, keepsStateFile, type Status } from "../state/events.ts";
import { lastSignOfLife } from "./heartbeat.ts";
import { Loop } from "./loop.ts";
import { stateFilesIn, storesAround } from "./places.ts";
import { hasSession, isSessionIdle } from "./sessions.ts";
import { type Found, findState, ownState, wasSwept } from "./state-file.ts";
import { isForeign } from "./state-format.ts";

export const CANCELLED: Ending = { status: "cancelled", reason: "cancelled by you" };
export const SWITCHED_OFF: Ending = { status: "paused", reason: "paused by you (active: false)" };

const NOT_TAKEN = "the mod did not send its next prompt. If that happens again, resume with --reinject block";

/** The ending of a run whose state file is gone. */
export function withoutStateFile({ journal, home }: Loop): Ending {
  if (!existsSync(home)) return { status: "cancelled", reason: `its folder has been removed: ${home}`, late: true };
  journal.refresh();
  return journal.run.isCancelling ? CANCELLED : { status: "cancelled", reason: "its state file was deleted" };
}

/** Every run of the repository around a folder, newest first. */
export function runsAround(dir: string): Loop[] {
  return storesAround(dir)
    .flatMap((store) => listFolder(join(store, "runs")).flatMap((id) => Loop.open(join(store, "runs", id)) ?? []))
    .sort((a, b) => b.run.startedAt.localeCompare(a.run.startedAt));
}

/** Whether a run works on the files of the work tree around a folder. */
export function sameTree(loop: Loop, dir: string): boolean {
  const top = loop.run.worktree?.top ?? loop.main.repo?.top;
  return !top || top === findRepo(dir)?.top;
}

/** The newest run that has worked on those files. */
export function latestRunIn(dir: string, except?: string): Loop | undefined {
  return runsAround(dir).find((loop) => loop.run.id !== except && sameTree(loop, dir));
}

/** Whether a run works in a folder's work tree, or was started from there. */
export function belongsTo(loop: Loop, dir: string): boolean {
  return sameTree(loop, dir) || (!!loop.run.worktree && loop.homeRepo?.top === findRepo(dir)?.top);
}

/** A driver is at work on it, as far as can be told. */
export function isDriven(loop: Loop): boolean {
  const { status, owner } = loop.run;
  if (status !== "running" || (owner && !isAlive(owner))) return false;
  if (!owner?.born && hasRestartedSince(lastSignOfLife(loop))) return false;
  return loop.driver.staysAlive || hasSession(loop);
}

/** An ending that has happened, but that nobody has journalled yet. */
export function unrecordedEnding(loop: Loop): Ending | undefined {
  const { status } = loop.run;
  if (!keepsStateFile(status)) return undefined;
  const found = ownState(loop);
  const driven = isDriven(loop);
  if (!found && !wasSwept(loop)) return { late: !driven, ...withoutStateFile(loop) };
  if (status !== "running") return undefined;
  if (!driven) return { status: "paused", reason: `its ${loop.driver.name} is gone`, late: true };
  if (loop.driver.staysAlive) return undefined;
  if (found?.state?.fields.active === false) return SWITCHED_OFF;
  const reason = loop.run.host.due === "ready" ? NOT_TAKEN : "its session's turn was cut short";
  return isSessionIdle(loop) ? { status: "paused", reason, late: true } : undefined;
}

export function currentStatus(loop: Loop): { status: Status; reason: string; signal?: string; late?: boolean } {
  const { run } = loop;
  if (!isCiOpen(run)) return unrecordedEnding(loop) ?? run;
  if (isAwaitingCi(loop)) return { status: "running", reason: "the work is done, and waits for CI" };
  return run.ci?.ending ?? { status: "paused", reason: "its runner is gone, and CI has not been heard", late: true };
}

/** A runner is waiting for the checks of a completed run's pull request. */
export function isAwaitingCi({ run }: Loop): boolean {
  const owner = run.ci?.owner ?? run.owner;
  return isCiOpen(run) && !run.ci?.ending && !!owner && isAlive(owner);
}

/** Once a worktree is removed, the folders above its place may be another checkout's. */
export function requireWorkTree({ run, homeRepo: repo, home: dir, journal }: Loop): void {
  const top = run.top === undefined ? undefined : resolve(journal.folder, run.top);
  if (top ? top === repo?.top : existsSync(dir)) return;
  throw new InputError(
    `Run ${run.id} worked in ${top ?? dir}, which is gone. See what it did with: ralph log --run ${run.id}`,
  );
}

export function isLive(loop: Loop): boolean {
  return currentStatus(loop).status === "running";
}

/** Whether a run has stopped, and keeps its state file until a person resumes or cancels it. */
export function isWaiting(loop: Loop): boolean {
  const { status } = currentStatus(loop);
  return status !== "running" && keepsStateFile(status);
}

export interface UnownedStateFile {
  path: string;
  found: Found;
}

/** State files that belong to no run here: the bash plugin's, or one that came with a clone. */
export function unownedStateFilesIn(dir: string, runs = runsAround(dir)): UnownedStateFile[] {
  const owned = runs.filter((loop) => keepsStateFile(loop.run.status) && ownState(loop)).map((loop) => loop.statePath);
  return stateFilesIn(dir)
    .filter((path) => !owned.includes(path))
    .flatMap((path) => {
      const found = findState(path);
      return found && !isForeign(found.text) ? { path, found } : [];
    });
}
