import { clip, fenced, firstFew, plural } from "../../common/text.ts";
import type { GateResult } from "../../state/events.ts";
import { type Doubt, doubtKey, NEVER_CLAIMED, NO_CHANGE, showDoubt, withAnswers } from "../../state/proof.ts";
import type { Loop } from "../../store/loop.ts";
import type { Gate, Submission } from "../gate.ts";
import { recordFiles } from "../judge/without-git.ts";
import { examine, type Findings } from "./examine.ts";
import { requireProvable } from "./strict.ts";

const RESULT = { kind: "proof", name: "proof" };

const ASK =
  "Each of these can be a shortcut, or just what the task needs. Mend it; or, if the task needs it, say why in your reply and claim again. The user will see each doubt with your answer.";
const STRICT =
  "This loop accepts no claim with a doubt or without evidence. Mend it; or, if the task needs it so, end with BLOCKED and the reason.";
const NO_EVIDENCE = "Nothing fails without your change. Add a test that fails on the old code and passes on the new.";

/** Judges a claim that has passed its checks: the old tests must pass on the new code, and some test fail on the old. */
export const gate: Gate = {
  async baseline(checkout, { round }) {
    if (!round && !checkout.repo && checkout.lane.stopPoint) recordFiles(checkout, checkout.lane.stopPoint.time);
    if (round?.purpose !== "baseline") return;
    if (!checkout.repo) recordFiles(checkout);
    if (checkout.settings.proof === "strict") await requireProvable(checkout, round);
  },

  async *confirm(checkout, round) {
    const { purpose, submission } = round;
    if (purpose !== "claim" || !submission) return;
    const findings = await examine(checkout, round);
    const asked = withAnswers(checkout.lane.asked ?? [], submission.summary);
    const doubts = allDoubts(findings, submission, asked);
    const evidence = [...findings.evidence, ...holdoutEvidence(checkout.loop, submission)];

    if (checkout.settings.proof === "strict" && (doubts.length || !(evidence.length || submission.confirmsOnly))) {
      const lacking = doubts.length ? [] : [NO_EVIDENCE];
      yield refusal(doubts, findings, [...lacking, STRICT]);
      return;
    }
    const unasked = doubts.filter((doubt) => doubt.answer === undefined && doubt !== NEVER_CLAIMED);
    if (unasked.length && !submission.isLastChance()) {
      checkout.record({ type: "asked", doubts: [...asked, ...unasked] });
      yield { ...refusal(unasked, findings, [ASK]), question: true };
      return;
    }
    if (asked.length) checkout.record({ type: "asked", doubts: asked });
    const grade = doubts.length ? "doubted" : evidence.length ? "proved" : "checked";
    checkout.record({ type: "proof", grade, evidence, doubts, obstacles: findings.obstacles });
    yield { ...RESULT, ok: true, summary: doubts.length ? `accepted with ${plural(doubts.length, "doubt")}` : grade };
  },
};

function allDoubts({ doubts, changed }: Findings, submission: Submission, asked: Doubt[]): Doubt[] {
  const answers = new Map(asked.map((doubt) => [doubtKey(doubt), doubt.answer]));
  const found = changed || submission.confirmsOnly ? doubts : [...doubts, NO_CHANGE];
  const answered = found.map((doubt) => ({ ...doubt, answer: answers.get(doubtKey(doubt)) }));
  return submission.implicit ? [...answered, NEVER_CLAIMED] : answered;
}

function holdoutEvidence({ run }: Loop, { partial }: Submission): string[] {
  return run.holdoutFailedAtStart && !partial ? ["the hidden check failed before the change, and passes now"] : [];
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
