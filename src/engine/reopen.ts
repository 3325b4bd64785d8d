// What may open a completed run again.

import { InputError } from "../common/errors.ts";
import { checkSize } from "../common/files.ts";
import { KB } from "../common/limits.ts";
import { oneLine, unixLines } from "../common/text.ts";
import { GATE_OPTIONS } from "../options/gates.ts";
import type { Settings } from "../options/table.ts";
import { DRIVERS } from "../rules/drivers.ts";
import { compareSettings } from "../rules/edits.ts";
import { canGoOn } from "../rules/endings.ts";
import type { EventOf, Mode, Resumer } from "../state/events.ts";
import { nextFollowUpId, takesFollowUp, type Words } from "../state/follow-up.ts";
import { branchOf, type Run } from "../state/run.ts";

/** What a resume brings, besides flags. */
export interface Occasion {
  by: Resumer;
  words?: Words;
  /** The branch has changed under the finished work. */
  recheck?: boolean;
}

export type Reopening = Pick<EventOf<"resumed">, "followUp" | "recheck">;

export function typedWords(typed: string): Words | undefined {
  const text = unixLines(typed).trim();
  checkSize("What you have typed", Buffer.byteLength(text), 32 * KB);
  return text ? { text, title: oneLine(text.split("\n")[0] ?? "", 72), sources: ["person"] } : undefined;
}

export function requirePerson(by: Resumer, what: string): void {
  if (by !== "agent" && by !== "edit") return;
  throw new InputError(
    `Only a person can ${what}. Type /ralph-resume, or ralph resume in a terminal of your own, not an agent's shell.`,
  );
}

/** Why a completed run opens again. Undefined for a run that only goes on. */
export function reopeningOf(run: Run, proposed: Settings, occasion: Occasion, mode: Mode): Reopening | undefined {
  const { by, words } = occasion;
  if (words) requirePerson(by, "give a run more words");
  if (words && takesFollowUp(run)) return { followUp: { ...words, id: nextFollowUpId(run) } };
  // What a rollback has left was done once, and needs an agent only if it no longer is.
  if (run.rolledBack?.isRoundEnd) return { recheck: true };
  if (canGoOn(run)) return undefined;
  if (!occasion.recheck && !changesGate(run.settings, proposed)) throw nothingToResume(run, mode);
  requirePerson(by, "open a completed run again");
  return { recheck: true };
}

export function changesGate(settings: Settings, given: Settings): boolean {
  const isGate = (key: string) => key in GATE_OPTIONS && key !== "verify_timeout";
  return compareSettings(settings, { ...settings, ...given }).some(({ key }) => isGate(key));
}

function nothingToResume(run: Run, mode: Mode): InputError {
  const { resume } = DRIVERS[mode].commands;
  const forms = [
    `  To ask for more:                   ${resume} "what you want"`,
    `  To judge it by another gate:       ${resume} --reviewer claude`,
    ...(branchOf(run) ? ["  To take its pull request's news:   ralph resume --ci"] : []),
  ];
  return new InputError(`Run ${run.id} is completed, so there is nothing to resume.\n${forms.join("\n")}`);
}
