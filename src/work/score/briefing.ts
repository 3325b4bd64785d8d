import { codeSpan, oneLine } from "../../common/text.ts";
import { DEFAULT_PROMISE } from "../../options/defaults.ts";
import { demandsOf, isProofOn } from "../../options/gates.ts";
import type { Settings } from "../../options/table.ts";
import { scoreCommand } from "../../options/table.ts";
import type { Assignment } from "../../rules/footer.ts";
import type { Run } from "../../state/run.ts";
import type { Climb } from "../../state/score.ts";
import { outcomeOfAttempt, showScore } from "./words.ts";

/** The climb's part of the footer. */
export function briefing({ settings, climb }: Pick<Run, "settings" | "climb">): Assignment {
  const command = scoreCommand(settings) ?? "";
  const aim = `Your aim is to ${settings.lower_score ? "lower" : "raise"} the number that ${codeSpan(command)} prints.`;
  const text = [aim, ...(climb ? standing(climb, settings) : [])].join("\n");
  return { text, rules: rulesOf(settings, !!climb?.isNoisy), checks: [command] };
}

function standing(climb: Climb, { target_score: target }: Settings): string[] {
  const shown = (score?: number) => (score === undefined ? "none" : showScore(score, climb));
  const cell = (text: string) => oneLine(text, 200).replaceAll("|", "\\|");
  const rows = climb.attempts.map(
    (attempt) =>
      `| ${attempt.iteration} | ${shown(attempt.score)} | ${cell(outcomeOfAttempt(attempt))} | ${cell(attempt.words)} |`,
  );
  const heading = [
    "",
    "The latest attempts. Do not try again what was undone:",
    "| Iteration | Score | Result | What was tried |",
    "|---|---|---|---|",
  ];
  return [
    `Start: ${shown(climb.start)}. Best so far: ${shown(climb.bestScore)}.${target === undefined ? "" : ` Target: ${shown(target)}.`}`,
    ...(rows.length ? [...heading, ...rows] : []),
  ];
}

function rulesOf(settings: Settings, isNoisy: boolean): string {
  const gates = demandsOf({ ...settings, reviewer: undefined });
  const [promise = DEFAULT_PROMISE] = settings.completion_promise ?? [];
  const kept = isNoisy ? "better by more than the noise" : "better or equal";
  return [
    "Try one idea, and begin your last message with a line that says what it was.",
    `The loop then takes the score. If that is ${kept}, your change is kept; otherwise it is undone, commits too.`,
    "Keep any notes for later attempts in progress.txt, which is never undone.",
    gates.length > 0 && `It is also undone if it breaks this: ${gates.join(" and ")}.`,
    isProofOn(settings) &&
      "So is one that edits the score's scripts or any configuration, silences a checker, or weakens a test. New tests are fine.",
    settings.target_score === undefined
      ? `If nothing more can be gained, end your reply with \`<promise>${promise}</promise>\` on its own line, without the backticks.`
      : "The loop ends by itself at the target.",
  ]
    .filter(Boolean)
    .join("\n");
}
