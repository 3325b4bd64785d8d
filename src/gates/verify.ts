import { remove, sizeOf } from "../common/files.ts";
import { MB } from "../common/limits.ts";
import { digest, plural } from "../common/text.ts";
import { milliseconds } from "../common/units.ts";
import { DEFAULTS } from "../options/table.ts";
import type { Command, ShellLine } from "../process/shell.ts";
import type { GateResult } from "../rules/events.ts";
import type { Loop } from "../store/loop.ts";
import { excerptOf, type Job, logPath, runJob } from "../workspace/job.ts";
import type { ReportWatch } from "./report.ts";

/** Runs one --verify command. One that hangs, crashes or is missing is never a pass. */
export async function runCheck(loop: Loop, check: string, reports?: ReportWatch): Promise<GateResult> {
  // A noisy check must not fill the disk overnight.
  const earlier = loop.run.gates.find((gate) => gate.name === check)?.log;
  if (earlier && sizeOf(earlier) > 10 * MB) remove(earlier);
  const { code, ...result } = await commandGate(loop, check, `check-${digest(check)}`);
  const known = reports?.after(check);
  const excused = known && code !== null && code > 0 && code < 126;
  const verdict = excused
    ? { ok: true, summary: `passed but for ${plural(known, "known failure")}`, detail: undefined }
    : {};
  return { kind: "verify", name: check, ...result, ...verdict };
}

/** A command's result in a gate's terms, within --verify-timeout. */
export async function commandGate(
  loop: Loop,
  command: Command | ShellLine,
  logName: string,
  job: Pick<Job, "input"> = {},
): Promise<Omit<GateResult, "kind" | "name"> & { code: number | null }> {
  const timeout = loop.settings.verify_timeout ?? DEFAULTS.verifyTimeout;
  const log = logPath(loop, logName);
  const { code, ms, timedOut, summary } = await runJob(loop, command, {
    ...job,
    log,
    timeoutMs: milliseconds(timeout),
  });
  loop.signal.throwIfAborted();
  if (code === 0) return { code, ok: true, summary: "passed", log, ms };
  return {
    code,
    ok: false,
    summary: timedOut ? `timed out after ${timeout}` : `failed (${summary})`,
    detail: excerptOf(log),
    log,
    ms,
  };
}
