import { copyFileSync, existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { InputError } from "../common/errors.ts";
import { readIfThere, readText, remove, writeAtomic } from "../common/files.ts";
import { LIMITS } from "../common/limits.ts";
import type { Loop } from "./loop.ts";
import { MARKER_PREFIX } from "./places.ts";
import { editState, type Fields, isBashFile, ownersIn, parseState, type State } from "./state-format.ts";

/** A state file as found: read, or with the reason why not. */
export type Found = { text: string } & ({ state: State; problem?: undefined } | { state?: undefined; problem: string });

/** The state as of the last iteration's end, out of reach of git clean. */
export const COPY = "state.md";

let latest: { path: string; found: Found } | undefined;

export function findState(path: string): Found | undefined {
  let text = "";
  try {
    const file = readText(path, LIMITS.stateFile);
    if (!file) return undefined;
    text = file.text;
    // Each iteration looks several times, and parsing is most of the cost.
    if (latest?.path !== path || latest.found.text !== text)
      latest = { path, found: { text, state: parseState(text, path) } };
    return latest.found;
  } catch (error) {
    if (error instanceof InputError) return { text, problem: error.message };
    throw error;
  }
}

/** The run's state file; undefined when it is gone, or when another loop has taken its name. */
export function ownState(loop: Loop): Found | undefined {
  const found = findState(loop.statePath);
  if (!found) return undefined;
  const { run } = ownersIn(found.text);
  const official = isBashFile(found.text) && /^session_id:/m.test(found.text) && /^started_at:/m.test(found.text);
  return (run ? run === loop.run.id : !official) ? found : undefined;
}

/** Call under the lock, with a state read under it, so that no edit is overwritten. */
export function saveState(loop: Loop, state: State, changes: Fields): void {
  const text = editState(state, { session_id: loop.run.session, run_id: loop.run.id, ...changes });
  keepCopy(loop, text);
  if (text !== state.text) writeAtomic(loop.statePath, text);
}

/**
 * An empty file beside the state file, which git ignores too. If both are gone, something swept the folder, as git
 * clean does. If only the state file is, someone meant it.
 */
export function markerPath(loop: Loop): string {
  return join(dirname(loop.statePath), `${MARKER_PREFIX}${loop.run.id}`);
}

export function placeMarker(loop: Loop): void {
  if (!existsSync(markerPath(loop))) writeAtomic(markerPath(loop), "", { durable: false });
}

export function wasSwept(loop: Loop): boolean {
  const { status, witnessed } = loop.run;
  const isGone = !existsSync(loop.statePath) && !existsSync(markerPath(loop));
  return status === "running" && !!witnessed && isGone && existsSync(loop.home);
}

/** Call under the lock. */
export function restoreIfSwept(loop: Loop): void {
  const text = wasSwept(loop) ? readIfThere(copyPath(loop)) : undefined;
  if (text) {
    writeAtomic(loop.statePath, text);
    loop.notice(
      "Restored the state file, which went with the rest of its folder. To stop the loop, type: ralph cancel",
    );
  }
  if (loop.run.status === "running" && existsSync(loop.statePath)) placeMarker(loop);
}

/** The state file's last text is kept, even if it cannot be read. */
export function removeState(loop: Loop): void {
  const found = ownState(loop);
  if (!found) return;
  if (found.state) keepCopy(loop, found.state.text);
  else copyFileSync(loop.statePath, loop.path("state-unreadable.md"));
  remove(loop.statePath);
}

export function keepCopy(loop: Loop, text: string): void {
  const path = copyPath(loop);
  if (readIfThere(path) !== text) writeAtomic(path, text);
}

export function copyPath(loop: Loop): string {
  return loop.path(COPY);
}
