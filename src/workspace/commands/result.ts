import { milliseconds } from "../../common/units.ts";
import { DEFAULTS } from "../../options/defaults.ts";
import type { Command, ShellLine } from "../../process/shell.ts";
import type { GateResult } from "../../state/events.ts";
import type { Checkout } from "../../store/checkout.ts";
import { excerptOf, type Job, logPath, runJob } from "./job.ts";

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
  const exit = await runJob(checkout, command, { timeoutMs: milliseconds(timeout), ...job, log });
  checkout.signal.throwIfAborted();
  const { code, ms } = exit;
  if (code === 0) return { code, ok: true, summary: "passed", log, ms };
  const summary = exit.timedOut ? `timed out after ${timeout}` : `failed (${exit.summary})`;
  return { code, ok: false, summary, detail: excerptOf(log), verbatim: true, log, ms };
}

/** Whether a command failed by its own choice. Shells keep the codes from 126 on for crashes and missing programs. */
export function failedInOrder(code: number | null): boolean {
  return code !== null && code > 0 && code < 126;
}
