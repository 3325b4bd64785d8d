import { capitalized, clip, oneLine, plain, plural } from "../common/text.ts";
import { showDuration, showMoment } from "../common/units.ts";
import { showPaths } from "../git/paths.ts";
import { quote } from "../process/shell.ts";
import { DRIVERS } from "../rules/drivers.ts";
import type { CiVerdict } from "../state/ci.ts";
import { NOT_ASKED } from "../state/ci.ts";
import { type Ending, type Event, type EventOf, type GateResult, isInterrupted } from "../state/events.ts";
import { outcomeOfAttempt, showReading } from "../work/score/words.ts";
import { shortName } from "./check-name.ts";
import type { Tone } from "./line.ts";
import type { Phrase } from "./phrase.ts";
import { phraseText, typed } from "./phrase.ts";

const LONGEST_QUOTE = 2000;

export const TONES: Partial<Record<Event["type"], Tone>> = {
  "iteration-started": "heading",
  "story-started": "heading",
  resumed: "heading",
  waiting: "warning",
};

/** An event in words, safe for a terminal. Bookkeeping has none. */
export function describe(event: Event): string[] {
  return wordsFor(event).map(plain);
}

/** What goes before the lines of a story that runs in a worktree. */
export function laneLabel(lane = ""): string {
  return lane && `[${lane.replace(/^story-/, "")}] `;
}

export function gateLine({ ok, name, summary, ms = 0 }: GateResult): string {
  return `${ok ? "✓" : "✗"} ${shortName(name)}: ${oneLine(summary, 300)}${ms >= 1000 ? ` · ${showDuration(ms)}` : ""}`;
}

export function setAsidePhrase({ id, branch, reason, files = [], commits = [] }: EventOf<"story-skipped">): Phrase {
  const taken = [
    files.length > 0 && `the changes to ${files.join(", ")}`,
    commits.length > 0 && `the commits ${commits.join("; ")}`,
  ];
  const what = oneLine(taken.filter(Boolean).join(", and "), 2000);
  const back = [
    `. Taken out of the checkout: ${what}. Resuming brings that back; for one file, type: `,
    typed(`git checkout ${quote(branch)} -- FILE`),
  ];
  return [`${oneLine(id)} is set aside on the branch ${branch}: ${reason}`, ...(what ? back : [])];
}

export function publicationLine({ url, draft, problem, isEmpty }: EventOf<"published">): string {
  if (isEmpty) return `Nothing to push: ${problem}`;
  return url ? `${draft ? "Draft pull request" : "Pull request"}: ${url}` : `✗ No pull request: ${problem}`;
}

export function ciLine({ state, summary, commit }: CiVerdict): string {
  const mark = state === "passed" ? "✓ " : state === "failed" ? "✗ " : "";
  return `${mark}CI${commit ? ` on ${commit.slice(0, 7)}` : ""}: ${oneLine(summary, 1000)}`;
}

export function takeoverLine({ from, to, reason }: EventOf<"escalated">): string {
  const what = from === to ? ", which stood in, keeps the work" : ` takes over from ${oneLine(from)}`;
  return `${oneLine(to)}${what}: ${reason}`;
}

export function withheldLine(paths: string[]): string {
  return `Kept out of commits, checkpoints and reviews, as yours, once ignored, another repository, a check's output or likely secret: ${oneLine(paths.join(", "), 1000)}`;
}

export function keptLine({ kept, folder }: EventOf<"worktree-removed">): string {
  return `In no commit, and so kept in ${folder}: ${oneLine(kept.join(", "), 1000)}`;
}

/** Some reasons begin with their status. */
export function withReason(status: string, reason: string): string {
  return reason.startsWith(`${status} `) ? reason : `${status}: ${reason}`;
}

/** The bar keeps others' words from passing for ours. */
export function quoted(text: string): string {
  return `│ ${plain(text).trimEnd().replaceAll("\n", "\n│ ")}`;
}

function endingLine(ending: Ending, at: string): string {
  const { status, reason, lastActive } = ending;
  if (!isInterrupted(ending)) return `Ended as ${withReason(status, reason)}`;
  const last = lastActive ? `. Its last sign of life: ${showMoment(lastActive, Date.parse(at))}` : "";
  return capitalized(withReason("interrupted", reason)) + last;
}

function undoLines({ files = [], commits = [], saved }: EventOf<"restored">): string[] {
  return [
    ...(files.length ? [`Put back: ${oneLine(files.join(", "), 2000)}. ralph diff shows the attempt`] : []),
    ...(saved
      ? [`Taken off the branch, and kept in ${saved}: ${oneLine(commits.join("; ") || "its commits", 1000)}`]
      : []),
  ];
}

function othersChangesLine({ files, afterMerge, whileMeasuring }: EventOf<"user-changes">): string {
  const how = afterMerge
    ? "Changed by others, and so not counted as the agent's work"
    : `Changed while the ${whileMeasuring ? "score was taken" : "run was stopped"}, and kept as yours`;
  return `${how}: ${oneLine(files.join(", "), 1000)}`;
}

function wordsFor(event: Event): string[] {
  switch (event.type) {
    case "started":
      return [`Run ${event.id} started: ${event.task}`];
    case "resumed":
      if (event.followUp) return [`${event.followUp.id}: ${oneLine(event.followUp.title)}`];
      return [event.recheck ? "The finished work is judged again" : `Resumed ${DRIVERS[event.mode].where}`];
    case "merged": {
      const files = event.conflict && `. The agent gets the conflict in ${showPaths(event.conflict.files)}`;
      const landed = event.hadLanded
        ? [`The earlier work is in ${event.from} already, so what follows is a change of its own`]
        : [];
      return [...landed, `Merged ${event.from} in, as commit ${event.commit.slice(0, 7)}${files ?? ""}`];
    }
    case "ci":
      if (event.summary === NOT_ASKED) return [];
      return [ciLine(event), ...(event.ending ? [endingLine(event.ending, event.at)] : [])];
    case "branch-renamed":
      return [`The branch is now called ${event.branch}`];
    case "landed":
      return [`Found merged into ${event.into}`];
    case "edited":
      return [`Edited: ${event.changes.join("; ")}`];
    case "steered":
      return [`Your note: ${oneLine(event.note)}`];
    case "notice":
      return [oneLine(event.text, 2000)];
    case "escalated":
      return [takeoverLine(event)];
    case "iteration-started":
      return [
        `Iteration ${event.iteration}${event.cap ? ` of ${event.cap}` : ""}${event.story ? `: ${oneLine(event.story)}` : ""}${event.agent ? ` (${oneLine(event.agent)})` : ""}`,
      ];
    case "replied":
      return [
        ...(event.words ? [quoted(event.words)] : []),
        ...(event.error ? [`✗ It did not finish: ${oneLine(event.error, 400)}`] : []),
      ];
    case "denied":
      return [`✗ Denied: ${event.what}`];
    case "waiting":
      return [
        `Waiting${event.until ? ` until ${showMoment(event.until, Date.parse(event.at))} (${showDuration(event.until - Date.parse(event.at))})` : ""}: ${event.reason}`,
      ];
    case "gate":
      return [gateLine(event) + (event.baseline ? ", before any work" : "")];
    case "review":
      return event.objections ? [quoted(clip(event.objections, LONGEST_QUOTE))] : [];
    case "proof":
      return event.obstacles.map((obstacle) => `Not proved: ${obstacle}`);
    case "baseline-moved":
      return ["The baseline is moved to the files as they are now"];
    case "plan": {
      const open = event.stories.filter((story) => !story.passes).length;
      return [
        `Plan: ${open} of ${plural(event.stories.length, "story", "stories")} open${event.branch ? `, on ${event.branch}` : ""}`,
      ];
    }
    case "story-started":
      return [`Story ${oneLine(event.id)}: ${event.title}`];
    case "story-passed":
      return [`✓ ${oneLine(event.id)} passed, as commit ${event.commit.slice(0, 7)}`];
    case "story-skipped":
      return [`✗ ${phraseText(setAsidePhrase(event))}`];
    case "attempt": {
      const score = event.score === undefined ? "No score" : `Score ${showReading(event)}`;
      return [`${event.summit ? "✓" : "✗"} ${score}, ${outcomeOfAttempt(event)}`];
    }
    case "restored":
      return undoLines(event);
    case "worktree-removed":
      return event.kept.length ? [keptLine(event)] : [];
    case "not-undone":
      return [`Changed too, and left as it is: ${oneLine(event.files.join(", "), 1000)}`];
    case "slept":
      return [`The machine slept for ${showDuration(event.ms)}, which spends no limit`];
    case "withheld":
      return [withheldLine(event.paths)];
    case "user-changes":
      return event.files.length ? [othersChangesLine(event)] : [];
    case "story-dropped":
      return [`${oneLine(event.id)} has left the plan`];
    case "rolled-back":
      return [
        `Rolled back to ${event.iteration ? `iteration ${event.iteration}` : "the start"}; the files before that are in ${event.saved}`,
        ...(event.reopened?.length ? [`No longer passed: ${oneLine(event.reopened.join(", "), 1000)}`] : []),
      ];
    case "published":
      return [publicationLine(event)];
    case "ended":
      return [
        event.doubts ? `Ended with ${plural(event.doubts, "doubt")}: it may not be done` : endingLine(event, event.at),
      ];
    default:
      return [];
  }
}
