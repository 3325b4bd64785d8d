import { remove, sizeOf } from "../common/files.ts";
import { MB } from "../common/limits.ts";
import { digest, plural } from "../common/text.ts";
import type { GateResult } from "../rules/events.ts";
import type { Loop } from "../store/loop.ts";
import { failedInOrder, runForResult } from "./command.ts";
import type { Gate, Round } from "./gate.ts";

export const gate: Gate = {
  async *check(loop, round) {
    const due = round.checks.filter((check) => round.purpose !== "progress" || !loop.run.slow.includes(check));
    for (const check of due) yield await runCheck(loop, check, round);
  },
};

async function runCheck(loop: Loop, check: string, { reports }: Round): Promise<GateResult> {
  // A noisy check must not fill the disk overnight.
  const earlier = loop.run.gates.find((result) => result.name === check)?.log;
  if (earlier && sizeOf(earlier) > 10 * MB) remove(earlier);

  const { code, ...outcome } = await runForResult(loop, check, `check-${digest(check)}`);
  const result = { kind: "verify", name: check, ...outcome };
  const tolerated = reports?.after(check);
  if (!tolerated || !failedInOrder(code)) return result;
  return { ...result, ok: true, summary: `passed but for ${plural(tolerated, "known failure")}`, detail: undefined };
}
