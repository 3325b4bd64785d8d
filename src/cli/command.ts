import { InputError } from "../common/errors.ts";
import { oneLine } from "../common/text.ts";
import type { Flags } from "../options/table.ts";
import { findRun } from "../store/find.ts";
import type { Loop } from "../store/loop.ts";

export interface Invocation {
  dir: string;
  words: string[];
  flags: Flags;
}

/** Returns the exit code; nothing means 0. */
// biome-ignore lint/suspicious/noConfusingVoidType: most commands return nothing
export type Action = (invocation: Invocation) => Promise<number | void>;

export function requireRun({ dir, flags }: Invocation): Loop {
  const loop = findRun(dir, { id: flags.run });
  if (!loop)
    throw new InputError('No Ralph loop has run here. Go to its folder, or start one with: ralph run "your task"');
  return loop;
}

export function iterationFrom(word: string, usage: string): number {
  if (!/^\d{1,9}$/.test(word))
    throw new InputError(
      `${word ? `"${oneLine(word, 40)}" is not` : "Give"} an iteration's number. Type, for example: ${usage} 2`,
    );
  return Number(word);
}
