import { InputError } from "../common/errors.ts";
import { oneLine } from "../common/text.ts";
import { keepsStateFile } from "../state/events.ts";
import type { Loop } from "./loop.ts";
import { belongsTo, currentStatus, isLive, runsAround, type UnownedStateFile, unownedStateFilesIn } from "./runs.ts";

export interface Search {
  /** From --run. */
  id?: string;
  /** Kinds of run to take before any other, best first. */
  prefer?: ((loop: Loop) => boolean)[];
  /** Take no run but a named or a preferred one. */
  strict?: boolean;
}

/** The run that a command means: the named one, a preferred one, the only live one, or else the newest. */
export function findRun(dir: string, { id, prefer = [], strict }: Search = {}): Loop | undefined {
  const all = runsAround(dir);
  if (id) return namedRun(all, id);
  const [preferred] = prefer.flatMap((fits) => all.filter(fits));
  if (preferred || strict) return preferred;
  const here = all.filter((loop) => belongsTo(loop, dir));
  const candidates = here.length ? here : all;
  const live = candidates.filter(isLive);
  if (live.length > 1) throw new InputError(`Several loops are running: ${idsOf(live)}. Pick one with --run ID`);
  return live[0] ?? candidates[0];
}

/** Finds the run for a command that acts on a loop. A state file that no run owns comes before a run that has ended. */
export function findRunOrStateFile(dir: string, search: Search): { loop?: Loop; unowned?: UnownedStateFile } {
  const loop = findRun(dir, search);
  if (search.id || (loop && keepsStateFile(currentStatus(loop).status))) return { loop };
  const [unowned] = unownedStateFilesIn(dir);
  return unowned ? { unowned } : { loop };
}

function namedRun(all: Loop[], id: string): Loop {
  const named = all.find((loop) => loop.run.id === id);
  if (named) return named;
  const fix = all.length ? `Give one of: ${idsOf(all)}` : "Start one with: ralph run";
  throw new InputError(`There is no run ${oneLine(id, 40)} here. ${fix}`);
}

function idsOf(loops: Loop[]): string {
  const ids = loops.map((loop) => loop.run.id);
  return ids.slice(0, 20).join(", ");
}
