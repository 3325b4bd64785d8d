import { closingNothing } from "../../common/markdown.ts";
import { capitalized, clip, codeSpan, fenced, firstFew, oneLine, plain } from "../../common/text.ts";
import type { FileDiff } from "../../git/file-diffs.ts";
import type { Criterion } from "../../state/review.ts";
import { isKept } from "../../state/score.ts";
import { showReading } from "../../work/score/words.ts";
import { showCriterion, showShownBy, showStatus } from "../criteria.ts";
import { leadLine } from "../overview.ts";
import type { Phrase } from "../phrase.ts";
import { commandFor, splitAtCode } from "../phrase.ts";
import type { Report } from "./report.ts";
import type { RoundRow } from "./rounds.ts";
import type { StoryRow } from "./stories.ts";

const MOST_LISTED = 100;
const MOST_ROUNDS = 15;
const LONGEST_CHECK = 4000;

/** A pull request's description: what changed, the evidence and the doubts. */
export function reportMarkdown(report: Report): string {
  const lead = leadLine(report);
  const { id, title, task, headline, reason, evidence, figures, changed, needs, stories, change, gates, run } = report;
  const said = (phrase: Phrase) =>
    phrase
      .map((part) => (typeof part === "string" ? inert(part) : codeSpan(oneLine(commandFor(part, id), 1000))))
      .join("");
  const doubts = needs
    .filter(({ isLocal }) => !isLocal)
    .map(({ phrase, answer }) => said([...phrase, answer ? ` ${answer}` : ""]));
  const files = change.groups.flatMap((group) => [`**${group.title}**`, bullets(group.files.map(fileLine))]);
  const kept = report.timeline.flatMap(({ attempt }) =>
    attempt && isKept(attempt) ? `${showReading(attempt)}${attempt.words && `: ${inert(attempt.words)}`}` : [],
  );
  const parts = [
    title && `## ${inert(title)}`,
    `**${headline}${lead ? `: ${inert(lead)}` : ""}**. ${capitalized(said(reason))}`.trim(),
    [run.plan?.branch && `On the branch ${code(run.plan.branch)}.`, report.asOf].filter(Boolean).join(" "),
    bullets(evidence.map(inert)),
    ...section("Needs a person", bullets(doubts)),
    ...section("Criteria", criteriaTable(report.criteria)),
    ...section("Rounds", ...report.rounds.slice(-MOST_ROUNDS).flatMap(roundLines)),
    ...section("Stories", bullets(stories.map(storyLines))),
    ...section("What was kept", bullets(kept)),
    ...section("What changed", report.summary && fenced(plain(report.summary)), ...files, change.caveat ?? ""),
    ...section(
      "Checks",
      bullets([
        ...gates.map(
          ({ ok, name, summary }) => `${ok ? "✓" : "✗"} ${codeSpan(oneLine(name, LONGEST_CHECK))}: ${inert(summary)}`,
        ),
        ...(report.ci && !report.isWaiting ? [inert(report.ci)] : []),
      ]),
    ),
    ...section(
      "The task",
      oneLine(task).replace(/[.:。]$/, "") === title ? "" : task && fenced(plain(clip(task, 8000))),
    ),
    [...figures, changed ?? []].flat().join(" · "),
  ];
  return closingNothing(`${parts.filter(Boolean).join("\n\n")}\n`);
}

function section(title: string, ...parts: string[]): string[] {
  return parts.some(Boolean) ? [`### ${title}`, ...parts] : [];
}

function bullets(items: string[]): string {
  return firstFew(items, MOST_LISTED)
    .map((item) => `- ${item}`)
    .join("\n");
}

function criteriaTable(criteria: Criterion[]): string {
  // In a table, even a code span ends at a bar.
  const cell = (text: string) => inert(text).replace(/\\?\|/g, "\\|");
  const rows = criteria
    .slice(0, MOST_LISTED)
    .map((each) => [showCriterion(each), showStatus(each), showShownBy(each)].map(cell));
  const more = criteria.length > MOST_LISTED ? [[`and ${criteria.length - MOST_LISTED} more`, "", ""]] : [];
  const table = [["Criterion", "Review", "Shown by"], ["---", "---", "---"], ...rows, ...more];
  return rows.length ? table.map((cells) => `| ${cells.join(" | ")} |`).join("\n") : "";
}

function roundLines({ id, title, asked, standing, summary }: RoundRow): string[] {
  return [
    `**${inert(`${id || "First"}: ${title}`)}** (${standing})`,
    asked && `Asked:\n${fenced(plain(clip(asked, 1200)))}`,
    summary && `${asked ? "Done:\n" : ""}${fenced(plain(summary))}`,
  ];
}

function storyLines({ id, title, state, grade, remark, summary, diff }: StoryRow): string {
  const standing = [state === "passed" ? grade : state, remark].filter(Boolean).join(", ");
  const files = firstFew(diff?.files.map(({ path }) => code(path)) ?? [], 8).join(", ");
  const details = state === "passed" ? [inert(oneLine(summary, 300)), files].filter(Boolean) : [];
  const head = `[${state === "passed" ? "x" : " "}] ${inert(`${id}: ${title} (${standing})`)}`;
  return [head, ...details].join("\n  - ");
}

function fileLine({ path, remarks, insertions, deletions }: FileDiff): string {
  return `${code(path)} +${insertions} −${deletions}${remarks.length ? ` (${inert(remarks.join(", "))})` : ""}`;
}

function code(text: string): string {
  return codeSpan(oneLine(text, 300));
}

/** Text that makes no markup but its own code spans, mentions nobody and closes no issue. */
function inert(text: string): string {
  const escaped = (part: string) =>
    part
      .replace(/[\\`*_[\]|~!]/g, "\\$&")
      .replace(/&/g, "&amp;")
      .replace(/</g, "&lt;")
      .replace(/[@#]/g, "$&&#8203;");
  const parts = splitAtCode(plain(text.slice(0, 2000)).replace(/\s+/g, " "));
  return parts.map((part, at) => (at % 2 ? codeSpan(part) : escaped(part))).join("");
}
