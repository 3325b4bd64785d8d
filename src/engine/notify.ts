import { existsSync } from "node:fs";
import { oneLine } from "../common/text.ts";
import { spawnCommand } from "../process/spawn.ts";
import { gradeOf } from "../state/proof.ts";
import type { Loop } from "../store/loop.ts";

const NOTIFY_TIMEOUT = 30_000;

/** Runs --notify. Details go in variables, so that no agent's text reaches a shell. */
export async function notify(loop: Loop, status: string, reason: string): Promise<void> {
  const { id, iteration, settings } = loop.run;
  if (!settings.notify) return;
  const env = {
    RALPH_STATUS: status,
    RALPH_REASON: oneLine(reason, 1000),
    RALPH_PROOF: gradeOf(loop.run) ?? "",
    RALPH_RUN_ID: id,
    RALPH_ITERATION: String(iteration),
    RALPH_ROOT: loop.home,
  };
  const exit = await spawnCommand(settings.notify, {
    cwd: existsSync(loop.home) ? loop.home : loop.path(),
    env,
    timeoutMs: NOTIFY_TIMEOUT,
    onOutput() {},
  });
  if (exit.code !== 0) loop.notice(`--notify failed: ${exit.summary}`);
}
