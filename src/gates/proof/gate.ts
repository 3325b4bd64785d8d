import { pathFrom } from "../../common/files.ts";
import { capitalized, clip, fenced, firstFew, plural } from "../../common/text.ts";
import { visibleFiles } from "../../git/status.ts";
import type { GateResult } from "../../state/events.ts";
import {
  type Doubt,
  doubtKey,
  NEVER_CLAIMED,
  NO_CHANGE,
  showAnswer,
  showDoubt,
  withAnswers,
} from "../../state/proof.ts";
import type { Checkout } from "../../store/checkout.ts";
import { tell } from "../../store/told.ts";
import type { Gate, Submission } from "../gate.ts";
import { sortChange } from "../judge/sort.ts";
import { recordFiles } from "../judge/without-git.ts";
import { examine } from "./examine.ts";
import type { Findings } from "./findings.ts";

import { lacksJudge, NO_JUDGE } from "./notes.ts";
import { requireProvable } from "./strict.ts";

const RESULT = { kind: "proof", name: "proof" };

const ASK =
  "Each of these can be a shortcut, or just what the task needs. Fix it; or, if the task needs it, say why in your reply and claim again. The user will see each doubt with your answer.";
const STRICT =
  "This loop accepts no claim with a doubt or without evidence. Fix it; or, if the task needs it so, end with BLOCKED and the reason.";
const WEAK_TEST =
  "A return was put at the top of that function, and no new test failed. Add one that calls it and asserts what it does.";
const NO_EVIDENCE = "Nothing fails without your change. Add a test that fails on the old code and passes on the new.";

/** Judges a claim that has passed its checks: the old tests must pass on the new code, and some test fail on the old. */
export const gate: Gate = {
  async baseline(checkout, { round }) {
    if (!round && !checkout.repo && checkout.lane.stopPoint) recordFiles(checkout, checkout.lane.stopPoint.time);
    if (round?.purpose !== "baseline") return;
    if (!checkout.repo) recordFiles(checkout);
    if (checkout.settings.proof === "strict") await requireProvable(checkout, round);
    if (await hasNoJudge(checkout, round.checks)) tell(checkout.loop, [{ once: `Warning: ${NO_JUDGE}` }]);
  },

  async *confirm(checkout, round) {
    const { purpose, submission } = round;
    if (purpose !== "claim" || !submission) return;
    const findings = await examine(checkout, round);
    round.failedOnOldCode = findings.failedOnOldCode;
    const asked = withAnswers(checkout.lane.asked ?? [], submission.summary);
    const doubts = allDoubts(findings, submission, asked);
    const { evidence, obstacles, notes } = findings;
    const unnoticed = answered(findings.unnoticed ? [findings.unnoticed] : [], asked);

    if (checkout.settings.proof === "strict" && (doubts.length || !(evidence.length || submission.confirmsOnly))) {
      const lacking = unnoticed.length ? [WEAK_TEST] : doubts.length ? [] : [...findings.shortfalls, NO_EVIDENCE];
      yield refusal([...doubts, ...unnoticed], findings, [...lacking, STRICT]);
      return;
    }
    const unasked = [...doubts, ...unnoticed].filter((doubt) => doubt.answer === undefined && doubt !== NEVER_CLAIMED);
    if (unasked.length && !submission.isLastChance()) {
      checkout.record({ type: "asked", doubts: [...asked, ...unasked] });
      const isWeak = unasked.some(({ kind }) => kind === "unnoticed");
      yield { ...refusal(unasked, findings, isWeak ? [WEAK_TEST, ASK] : [ASK]), question: true };
      return;
    }
    if (asked.length) checkout.record({ type: "asked", doubts: asked });
    const grade = doubts.length ? "doubted" : evidence.length ? "proved" : findings.isUnread ? "unchecked" : "checked";
    const weak = unnoticed.map((each) => `${capitalized(each.text)}. ${showAnswer(each)}`);
    const shortfalls = [...findings.shortfalls, ...weak];
    checkout.record({
      type: "proof",
      grade,
      evidence,
      doubts,
      obstacles,
      shortfalls,
      notes,
      settled: findings.settled,
      unchanged: !findings.changed || undefined,
    });
    yield { ...RESULT, ok: true, summary: doubts.length ? `accepted with ${plural(doubts.length, "doubt")}` : grade };
  },
};

function allDoubts({ doubts, changed }: Findings, submission: Submission, asked: Doubt[]): Doubt[] {
  const found = answered(changed || submission.confirmsOnly ? doubts : [...doubts, NO_CHANGE], asked);
  return submission.implicit ? [...found, NEVER_CLAIMED] : found;
}

function answered(doubts: Doubt[], asked: Doubt[]): Doubt[] {
  const answers = new Map(asked.map((doubt) => [doubtKey(doubt), doubt.answer]));
  return doubts.map((doubt) => ({ ...doubt, answer: answers.get(doubtKey(doubt)) }));
}

async function hasNoJudge({ repo, dir, settings }: Checkout, checks: string[]): Promise<boolean> {
  if (!repo || !checks.length) return false;
  const change = sortChange({ top: repo.top, folder: pathFrom(repo.top, dir), files: [] }, checks, []);
  return lacksJudge(change, await visibleFiles(repo), settings.judge_files);
}

function refusal(doubts: Doubt[], { failures, obstacles }: Findings, advice: string[]): GateResult {
  const listed = doubts.map((doubt) => `- ${showDoubt(doubt)}`);
  const isReplay = doubts.some(({ kind }) => kind === "replay");
  const isCommit = doubts.some(({ kind }) => kind === "uncommitted");
  const failure = isReplay ? failures[0] : isCommit ? failures.at(-1) : undefined;
  const how = isReplay ? "With the old tests and configuration" : "On the commit itself";
  const output = failure?.detail && `${how}, it printed:\n${fenced(clip(failure.detail, 2500))}`;
  const files = [...new Set(doubts.map(({ file, text }) => file || text))];
  return {
    ...RESULT,
    ok: false,
    summary: doubts.length ? `${plural(doubts.length, "doubt")} (${firstFew(files, 3).join(", ")})` : "no evidence",
    detail: [listed.join("\n"), ...obstacles, output, ...advice].filter(Boolean).join("\n"),
    log: failure?.log,
  };
}
