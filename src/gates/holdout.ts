import { resolve } from "node:path";
import { InputError } from "../common/errors.ts";
import { oneLine } from "../common/text.ts";
import { quote } from "../process/shell.ts";
import { Trace } from "../project/trace.ts";
import type { Checkout } from "../store/checkout.ts";
import { holdoutPath, readHoldout } from "../store/holdouts.ts";
import type { Site } from "../workspace/commands/confine.ts";
import { type CommandResult, runForResult } from "../workspace/commands/result.ts";
import type { Gate } from "./gate.ts";
import { readOnDisk } from "./judge/change.ts";

const MOST_FAILURES = 5;
const RESULT = { kind: "holdout", name: "hidden check" };
const ADVICE =
  "You cannot see this check. It tries the task on cases that the visible tests lack, so read the task again, and make the code right in general.";

/** Checks that the agent cannot fit its code to: it learns only that one failed. */
export const gate: Gate = {
  async validate({ dir }, { holdout = [] }, earlier) {
    for (const key of holdout) {
      const command = readHoldout(key);
      if (command === undefined) {
        throw new InputError(
          `This run's --holdout is not in ${holdoutPath("")}. Give it again: ralph resume --holdout CMD`,
        );
      }
      if (earlier.holdout?.includes(key)) continue;
      const [missing] = new Trace((path) => readOnDisk(resolve(dir, path))).follow(command, "").missing;
      if (missing) throw cannotRunHoldout(command, `${missing} is not there`);
    }
  },

  async *check(checkout, { purpose }) {
    // A climb must know of it even while another gate is red.
    if (purpose !== "baseline" && purpose !== "attempt") return;
    const outcomes = await runHoldouts(checkout);
    const broken = outcomes.find(({ code }) => code === 126 || code === 127);
    if (broken && purpose === "baseline")
      throw cannotRunHoldout(broken.command, oneLine(broken.detail || broken.summary));
    const ok = outcomes.every((outcome) => outcome.ok);
    yield { ...RESULT, ok, summary: ok ? "passed" : "failed" };
  },

  async *confirm(checkout, round) {
    if (round.submission?.partial || round.results.some(({ kind }) => kind === RESULT.kind)) return;
    const failed = (await runHoldouts(checkout)).find(({ ok }) => !ok);
    yield failed
      ? { ...RESULT, ok: false, summary: "failed", detail: ADVICE }
      : { ...RESULT, ok: true, summary: "passed" };
    if (!failed || (checkout.run.holdoutFailures ?? 0) < MOST_FAILURES) return;
    const reason = `the hidden check failed ${MOST_FAILURES} times in a row. Its output is in ${failed.log}`;
    round.halt = { status: "blocked", reason };
  },
};

/** In a copy, for the proof. Nothing of their output is passed on. */
export async function tryHoldouts(checkout: Checkout, site: Site): Promise<CommandResult> {
  const outcomes = await runHoldouts(checkout, site);
  const { code = 0, ok = true, summary = "passed" } = outcomes.find((outcome) => !outcome.ok) ?? {};
  return { code, ok, summary, ms: outcomes.reduce((sum, { ms = 0 }) => sum + ms, 0) };
}

async function runHoldouts(checkout: Checkout, site?: Site): Promise<(CommandResult & { command: string })[]> {
  const outcomes = [];
  for (const key of checkout.settings.holdout ?? []) {
    const command = readHoldout(key) ?? "exit 127";
    const log = holdoutPath(`${key}-${checkout.run.id}${site ? "-copy" : ""}.log`);
    outcomes.push({ command, ...(await runForResult(checkout, command, "", { log, site, hidden: true })) });
  }
  return outcomes;
}

function cannotRunHoldout(command: string, why: string): InputError {
  return new InputError(
    `--holdout ${quote(oneLine(command))} cannot run: ${why}. Correct it, and try it by hand first.`,
  );
}
