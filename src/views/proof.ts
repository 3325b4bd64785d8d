import { capitalized, firstFew, oneLine, plural } from "../common/text.ts";
import { showClimb } from "../rules/climb.ts";
import { type Doubt, type Grade, gradeOf, showAnswer, showDoubt } from "../rules/proof.ts";
import type { Run } from "../rules/run.ts";

const MEANINGS: Partial<Record<Grade, string>> = {
  checked: "Nothing was shown to fail without the change, as is right for a refactor",
  unchecked: 'There was no check. To prove the work, add --verify "your test command"',
};

/** A reason, led by the grade or the score if the run has one. */
export function withGrade(run: Run, reason: string): string {
  const { climb, iteration } = run;
  const lead = climb ? `${showClimb(climb)} in ${plural(iteration, "iteration")}, ${climb.kept} kept` : gradeOf(run);
  return lead ? `${lead}. ${capitalized(reason)}` : reason;
}

/** What the grade stands on. */
export function evidenceLines(run: Run): string[] {
  const grade = gradeOf(run);
  if (!grade) return [];
  const meaning = MEANINGS[grade];
  const evidence = firstFew(run.proof?.evidence.map((line) => `Evidence: ${line}`) ?? [], 8);
  if (!meaning) return evidence;
  return [...evidence, run.plan && evidence.length ? `Not every story is proved. ${meaning}` : meaning];
}

/** The doubts that stand, and what could not be checked. */
export function doubtLines({ proof }: Run): string[] {
  const line = (doubt: Doubt) =>
    `Doubt${doubt.story ? ` in ${oneLine(doubt.story)}` : ""}: ${showDoubt(doubt)}. ${showAnswer(doubt)}`;
  const obstacles = proof?.obstacles.map((obstacle) => `Not proved: ${obstacle}`) ?? [];
  return [...(proof?.doubts.map(line) ?? []), ...obstacles];
}
