import { InputError } from "../../common/errors.ts";
import { splitLines } from "../../common/lines.ts";
import { codeSpan, oneLine, plain } from "../../common/text.ts";
import { runRound } from "../../gates/round.ts";
import { scoreCommand } from "../../options/table.ts";
import { gateFingerprint } from "../../rules/edits.ts";
import type { ScoreTerms } from "../../state/score.ts";
import type { Checkout } from "../../store/checkout.ts";
import { runForResult } from "../../workspace/commands/result.ts";
import { watchingOutput } from "../../workspace/ownership/observe.ts";
import { ownershipOf } from "../../workspace/ownership/rule.ts";
import { presentFiles, withFilesAside } from "./files.ts";
import type { Side } from "./noise.ts";
import { meanOf, smallestGain, TURNS } from "./noise.ts";
import type { Score, ScoreOutput } from "./reading.ts";
import { METRIC, readScore, rounded } from "./reading.ts";
import { showScore } from "./words.ts";

const AT_FIRST = 3;

export type Measurement = (Score & { code: number | null }) | string;

/** Runs the score's command once. Returns the score, or why there is none. */
export async function measure(checkout: Checkout, terms: ScoreTerms | undefined): Promise<Measurement> {
  const output: ScoreOutput = { code: null, lines: 0 };
  const lines = splitLines((bytes) => {
    for (const line of plain(bytes.toString())
      .split("\n")
      .map((each) => each.trim().slice(-2000))
      .filter(Boolean)) {
      if (METRIC.test(line)) output.metric ??= line;
      output.last = line;
      output.lines++;
    }
  });
  const onOutput = (chunk: Buffer, stream: string) => stream === "stdout" && lines.write(chunk);
  const {
    code,
    summary,
    detail = "",
  } = await watchingOutput(checkout, !checkout.run.climb, () =>
    runForResult(checkout, scoreCommand(checkout.settings) ?? "", "score", { onOutput }),
  );
  lines.end();
  const score = readScore({ ...output, code }, terms);
  if (typeof score !== "string") return { ...score, code };
  if (checkout.run.climb && detail) checkout.record({ type: "score-failed", output: detail });
  return code === 0 ? score : `it ${summary}${detail && `, after "${oneLine(detail.slice(-150), 150)}"`}`;
}

/** Takes the score and the gates of the best files: at the start, and whenever those or the gates have changed. */
export async function measureBest(checkout: Checkout): Promise<void> {
  const { climb } = checkout.run;
  const command = scoreCommand(checkout.settings) ?? "";
  const under = gateFingerprint(checkout.settings);
  if (climb?.measuredUnder === under) return;
  const earlier = climb?.command === command ? climb : undefined;

  const measureAll = async () => {
    const readings: Exclude<Measurement, string>[] = [];
    while (readings.length < AT_FIRST) {
      const reading = await measure(checkout, earlier ?? readings[0]);
      if (typeof reading === "string") throw noScore(command, reading);
      readings.push(reading);
    }
    // At the start, the baseline has just run them.
    if (climb) await runRound(checkout, { purpose: "attempt" });
    return readings;
  };
  const readings = climb
    ? await withFilesAside(checkout, (show) => show(climb.best.tree).then(measureAll))
    : await measureAll();
  const values = readings.map(({ value }) => value);
  const { unit = "", code = 0 } = earlier ?? readings[0] ?? {};
  const isNoisy = new Set(values).size > 1;
  const summit = checkout.run.climb?.best ?? (await presentFiles(checkout));
  const rewrites = climb?.rewrites ?? ownershipOf(checkout).trackedOutput();
  checkout.record({ type: "measured", command, score: meanOf(values), unit, code, summit, under, isNoisy, rewrites });

  const shown = (value: number) => showScore(value, { unit, isNoisy });
  checkout.notice(`The score is ${shown(meanOf(values))}, from the line "${readings[0]?.line}"`);
  if (!isNoisy) return;
  const smallest = smallestGain(values);
  const share = meanOf(values) ? ` (${rounded((100 * smallest) / Math.abs(meanOf(values)), 2)}%)` : "";
  checkout.notice(
    `It is noisy: ${values.map(shown).join(", ")}. The smallest gain that can be seen is about ${shown(smallest)}${share}`,
  );
}

/** Fresh readings of the files as they are and of the best, in turns and in this folder. */
export function measureInTurns(checkout: Checkout, best: string): Promise<Record<Side, number[]> | string> {
  return withFilesAside(checkout, async (show, candidate) => {
    const readings: Record<Side, number[]> = { candidate: [], best: [] };
    for (const [at, side] of TURNS.entries()) {
      if (side !== (TURNS[at - 1] ?? "candidate")) await show(side === "best" ? best : candidate);
      const reading = await measure(checkout, checkout.run.climb);
      if (typeof reading === "string") return reading;
      readings[side].push(reading.value);
    }
    return readings;
  });
}

function noScore(command: string, why: string): InputError {
  return new InputError(
    `${codeSpan(oneLine(command, 100))} gives no score: ${why}. It must exit 0, and print a number last, or a line like METRIC name=12.5`,
  );
}
