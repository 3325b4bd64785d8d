import { remove, sizeOf } from "../common/files.ts";
import { MB } from "../common/limits.ts";
import { digest, oneLine, plural } from "../common/text.ts";
import { passedAtBaseline } from "../state/baseline.ts";
import type { GateResult } from "../state/events.ts";
import type { Loop } from "../store/loop.ts";
import { failedInOrder, runForResult } from "../workspace/commands/result.ts";
import { type Gate, isClaim, type Round } from "./gate.ts";

export const gate: Gate = {
  async *check(loop, round) {
    for (const check of round.checks.filter((each) => isDue(loop, round, each))) {
      const first = await runCheck(loop, check, round);
      const mayRetry = isClaim(round) && passedAtBaseline(loop.lane, check);
      yield first.ok || !mayRetry ? first : await tryAgain(loop, first, round);
    }
  },
};

function isDue({ run, lane }: Loop, { purpose }: Round, check: string): boolean {
  if (purpose === "progress") return !run.slow.includes(check);
  if (purpose === "story") return !run.settings.verify?.includes(check) && passedAtBaseline(lane, check) === undefined;
  return true;
}

async function tryAgain(loop: Loop, first: GateResult, round: Round): Promise<GateResult> {
  loop.notice(`Trying ${oneLine(first.name, 100)} once more: it passed at the baseline, and has now ${first.summary}`);
  const second = await runCheck(loop, first.name, round, "-again");
  return second.ok ? { ...second, flaky: true, summary: `${second.summary}, on a second try` } : second;
}

async function runCheck(loop: Loop, check: string, { reports, purpose }: Round, logSuffix = ""): Promise<GateResult> {
  // A noisy check must not fill the disk overnight.
  const earlier = loop.run.gates.findLast((result) => result.name === check)?.log;
  if (earlier && sizeOf(earlier) > 10 * MB) remove(earlier);

  const { code, ...outcome } = await runForResult(
    loop,
    check,
    `check-${digest(check)}${purpose === "story" ? "-before" : logSuffix}`,
  );
  const result = { kind: "verify", name: check, ...outcome };
  const { tolerated = 0 } = reports?.after(check, { code, log: outcome.log }) ?? {};
  if (!tolerated || !failedInOrder(code)) return result;
  return { ...result, ok: true, summary: `passed but for ${plural(tolerated, "known failure")}`, detail: undefined };
}
