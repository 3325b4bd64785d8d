import { resolve } from "node:path";
import { InputError, messageOf } from "../common/errors.ts";
import { readIfThere, readText, writeAtomic } from "../common/files.ts";
import { LIMITS } from "../common/limits.ts";
import { unixLines } from "../common/text.ts";
import { currentFollowUp } from "../state/follow-up.ts";
import type { Checkout } from "../store/checkout.ts";
import { describeFollowUp } from "./follow-up.ts";

/** The prompt file, if any, comes before what was typed. */
export function composeTask(...parts: string[]): string {
  return parts.filter((part) => part.trim()).join("\n\n");
}

/** The task as it stands now. */
export function currentTask(checkout: Checkout, typed: string): string {
  const first = firstTask(checkout, typed);
  const followUp = currentFollowUp(checkout.run);
  return followUp?.role === "task" ? describeFollowUp(checkout.run, followUp, first) : first;
}

/** A prompt file that has gone bad is replaced by its last good text. */
function firstTask(checkout: Checkout, typed: string): string {
  const file = checkout.settings.prompt_file;
  if (!file) return composeTask(typed);
  const copy = checkout.loop.path("prompt-file.md");
  const last = readIfThere(copy);
  try {
    const text = readPromptFile(checkout.loop.home, file);
    if (text !== last) writeAtomic(copy, text);
    return composeTask(text, typed);
  } catch (error) {
    if (!(error instanceof InputError) || last === undefined) throw error;
    checkout.notice(`${messageOf(error)} Until then its last text is used.`);
    return composeTask(last, typed);
  }
}

export function readPromptFile(dir: string, file: string): string {
  const path = resolve(dir, file);
  const text = readText(path, LIMITS.prompt)?.text;
  if (text === undefined) throw new InputError(`There is no prompt file at ${path}. Create it, or correct the path.`);
  if (!text.trim() || text.includes("\0"))
    throw new InputError(`${path} is ${text.trim() ? "not text" : "empty"}. Write the task in it as plain text.`);
  return unixLines(text).replace(/\n$/, "");
}
