import { orUndefined } from "../../common/errors.ts";
import { codeSpan, oneLine } from "../../common/text.ts";
import { milliseconds } from "../../common/units.ts";
import { DEFAULTS } from "../../options/defaults.ts";
import { type Command, type ShellLine, showCommand } from "../../process/shell.ts";
import type { GateResult } from "../../state/events.ts";
import type { Checkout } from "../../store/checkout.ts";
import { excerptOf, type Job, logPath, runJob } from "./job.ts";

const PATIENCE_MS = 60_000;

export type CommandResult = Omit<GateResult, "kind" | "name"> & { code: number | null };

/** Runs a command within --verify-timeout. One that hangs, crashes or is missing is never a pass. */
export async function runForResult(
  checkout: Checkout,
  command: Command | ShellLine,
  logName: string,
  job: Partial<Pick<Job, "input" | "site" | "log" | "hidden" | "timeoutMs" | "onOutput">> = {},
): Promise<CommandResult> {
  const timeout = checkout.settings.verify_timeout ?? DEFAULTS.verifyTimeout;
  const log = job.log ?? logPath(checkout, logName);
  const isFirstTry = !checkout.lane.iteration && !job.site && !job.hidden;
  const patience = Math.min(PATIENCE_MS, milliseconds(timeout) / 2 || PATIENCE_MS);
  const remind = () => orUndefined(() => tellStillRunning(checkout, command, log));
  const reminder = isFirstTry ? setTimeout(remind, patience) : undefined;
  const running = runJob(checkout, command, { timeoutMs: milliseconds(timeout), ...job, log });
  const exit = await running.finally(() => clearTimeout(reminder));
  checkout.signal.throwIfAborted();
  const { code, ms } = exit;
  if (code === 0) return { code, ok: true, summary: "passed", log, ms };
  const summary = exit.timedOut ? `timed out after ${timeout}` : `failed (${exit.summary})`;
  return { code, ok: false, summary, detail: excerptOf(log), verbatim: true, log, ms };
}

/** The person may still be watching, and can tell a slow command from one that waits for something. */
function tellStillRunning(checkout: Checkout, command: Command | ShellLine, log: string): void {
  const last = excerptOf(log).split("\n").at(-1);
  const words = last ? `Its last line: ${oneLine(last, 100)}` : "It has printed nothing.";
  checkout.notice(`${codeSpan(oneLine(showCommand(command), 100))} is still running. ${words}`);
}

/** Whether a command failed by its own choice. Shells keep the codes from 126 on for crashes and missing programs. */
export function failedInOrder(code: number | null): boolean {
  return code !== null && code > 0 && code < 126;
}
