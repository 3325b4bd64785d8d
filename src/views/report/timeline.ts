import { oneLine } from "../../common/text.ts";
import type { Diff } from "../../git/file-diffs.ts";
import { findPromises, isBlocked } from "../../rules/tags.ts";
import type { Event, EventOf, GateResult } from "../../state/events.ts";
import type { Grade } from "../../state/proof.ts";
import { summaryFrom } from "../../state/reply.ts";
import type { Run } from "../../state/run.ts";
import type { Attempt } from "../../state/score.ts";
import { isRolledBack, type Rollback } from "../../state/undone.ts";
import { outcomeOfAttempt, showReading } from "../../work/score/words.ts";
import { describe, laneLabel } from "../events.ts";

const START = "The start";

/** One try at an iteration, a round of checks between iterations, or what else happened there. */
export interface Entry {
  kind: "iteration" | "checks" | "events";
  /** Unique in the page. */
  anchor: string;
  title: string;
  iteration?: number;
  story?: string;
  lane: string;
  at: string;
  ms: number;
  tokens: number;
  cost: number;
  words: string;
  gates: GateResult[];
  notes: string[];
  /** What the score's command printed, if it gave no score. */
  scoreOutput?: string;
  /** The entry's result, in a few words. */
  outcome: { text: string; tone: "good" | "bad" | "warning" | "plain" };
  /** The entry's files are not the run's: they were undone, set aside, or have not landed. */
  isAside?: boolean;
  isRolledBack?: boolean;
  attempt?: Attempt;
  grade?: Grade;
  evidence?: string[];
  trees?: [string, string];
  diff?: Diff;
}

/** What the outcome is made from. */
interface Draft extends Omit<Entry, "outcome"> {
  error?: string;
  closing?: EventOf<"iteration-ended">;
  fate?: "story passed" | "set aside" | "accepted";
  isOpen: boolean;
  /** The latest iteration whose work was in the files. */
  upTo: number;
}

/** `until` is how long an iteration has gone on, if the journal does not end it. */
export function timelineOf(
  events: Event[],
  { rollbacks }: Run,
  { isLive, until }: { isLive: boolean; until: number },
): Entry[] {
  const drafts: Draft[] = [];
  const latest = new Map<string, Draft>();
  const tries = new Map<number, number>();
  let upTo = 0;
  const begin = (event: Event, kind: Entry["kind"], title: string, anchor = `entry-${drafts.length}`): Draft => {
    const empty = { ms: 0, tokens: 0, cost: 0, words: "", gates: [], notes: [], upTo };
    const draft = { ...empty, kind, title, anchor, lane: event.lane ?? "", at: event.at, isOpen: kind === "iteration" };
    drafts.push(draft);
    return draft;
  };
  const between = (event: Event, kind: Entry["kind"], title: string): Draft => {
    const last = drafts.at(-1);
    const goesOn = last && last.kind !== "iteration" && last.lane === (event.lane ?? "");
    if (!goesOn || (kind === "checks" && last.gates.length && last.title !== title)) return begin(event, kind, title);
    return kind === "checks" ? Object.assign(last, { kind, title }) : last;
  };
  const closeAll = (time: number) => {
    for (const draft of latest.values()) {
      if (draft.isOpen) draft.ms = Math.max(draft.ms, time - Date.parse(draft.at));
      draft.isOpen = false;
    }
  };

  for (const event of events) {
    const own = latest.get(event.lane ?? "");
    if (event.type === "iteration-started" || event.type === "rolled-back") upTo = event.iteration;
    if (event.type === "started") begin(event, "checks", START).notes.push(...describe(event));
    else if (event.type === "iteration-started") {
      const { iteration, story } = event;
      const count = tries.set(iteration, (tries.get(iteration) ?? 0) + 1).get(iteration) ?? 1;
      const [title, anchor] = [`Iteration ${iteration}`, `iteration-${iteration}`];
      const draft =
        count > 1
          ? begin(event, "iteration", `${title}, again`, `${anchor}-${count}`)
          : begin(event, "iteration", title, anchor);
      if (own) own.isOpen = false;
      latest.set(draft.lane, Object.assign(draft, { iteration, story }));
    } else if (event.type === "ended" || event.type === "resumed" || event.type === "rolled-back") {
      const isLate = event.type === "ended" && event.late;
      closeAll(isLate ? (event.lastActive ?? 0) : Date.parse(event.at));
      const last = drafts.at(-1);
      if (event.type === "ended" && event.status === "completed" && last?.kind === "iteration")
        last.fate ??= "accepted";
      // Days may lie between these, so each has its own time.
      begin(event, "events", "").notes.push(...describe(event));
    } else if (own && (own.isOpen || concerns(own, event))) take(own, event);
    else if (event.type === "gate") {
      if (event.kind !== "commit" || !event.ok)
        between(event, "checks", roundTitle(event, tries.size)).gates.push(event);
    } else if (event.type === "spent") take(between(event, "events", ""), event);
    else if (isNote(event) && describe(event).length) between(event, "events", "").notes.push(...describe(event));
  }
  const atWork = new Set([...latest.values()].filter(({ isOpen }) => isOpen && isLive));
  closeAll(until);
  markAside(drafts, rollbacks);
  return drafts.map((draft) => ({ ...draft, outcome: withRollback(outcomeOf(draft, atWork.has(draft)), draft) }));
}

/** What the agent says that it did, in those of these entries that stand. */
export function summaryIn(entries: Entry[]): string {
  const spoken = entries.filter(({ words, isRolledBack }) => words && !isRolledBack);
  const said = (entry?: Entry) => entry && { words: entry.words, tree: entry.trees?.[1] };
  const doubted = spoken.find(({ gates }) => gates.some(({ kind, question }) => kind === "proof" && question));
  return summaryFrom(said(spoken.at(-1)) ?? { words: "" }, said(doubted));
}

/** A story has its row, and a review's objections are with its result. */
function isNote({ type }: Event): boolean {
  return type !== "story-started" && type !== "review";
}

/** What becomes of a story is journalled after its iteration has ended. */
function concerns({ story }: Draft, event: Event): boolean {
  return (event.type === "story-passed" || event.type === "story-skipped") && event.id === story;
}

function roundTitle({ baseline, lane }: EventOf<"gate">, iterations: number): string {
  if (!baseline) return "Checks of the whole";
  if (lane) return `${laneLabel(lane)}Checks before its work`;
  return iterations ? "Checks before the next work" : START;
}

function take(draft: Draft, event: Event): void {
  if (draft.isOpen && event.type !== "steered") draft.ms = Date.parse(event.at) - Date.parse(draft.at);
  if (event.type === "spent") {
    draft.tokens += event.tokens;
    draft.cost += event.cost ?? 0;
  } else if (event.type === "gate") draft.gates.push(event);
  else if (event.type === "checkpoint") draft.trees = event.from ? [event.from, event.tree] : undefined;
  else if (event.type === "replied") Object.assign(draft, { words: event.words, error: event.error });
  else if (event.type === "iteration-ended") Object.assign(draft, { closing: event, isOpen: false });
  else if (event.type === "attempt") draft.attempt = event;
  else if (event.type === "score-failed") draft.scoreOutput = event.output;
  else if (isNote(event)) draft.notes.push(...describe(event));
  if (event.type === "proof") Object.assign(draft, { grade: event.grade, evidence: event.evidence });
  if (event.type === "story-passed") draft.fate = "story passed";
  if (event.type === "story-skipped") draft.fate = "set aside";
}

function markAside(drafts: Draft[], rollbacks?: Rollback[]): void {
  const fates = new Map<string | undefined, Draft["fate"]>();
  for (const draft of drafts.toReversed()) {
    if (draft.fate && draft.story) fates.set(draft.story, draft.fate);
    const fate = draft.story && fates.get(draft.story);
    const { attempt, story, lane, upTo } = draft;
    const wasNeverKept = !!attempt?.isUndone || fate === "set aside" || (!!lane && !!story && fate !== "story passed");
    draft.isRolledBack = !wasNeverKept && isRolledBack(rollbacks, { iteration: upTo, story, lane: story && lane });
    draft.isAside = wasNeverKept || draft.isRolledBack;
    if (attempt) draft.attempt = { ...attempt, isRolledBack: draft.isRolledBack };
  }
}

function withRollback(outcome: Entry["outcome"], { isRolledBack, attempt }: Draft): Entry["outcome"] {
  if (!isRolledBack) return outcome;
  return { text: attempt ? outcome.text : `${outcome.text}; rolled back`, tone: "plain" };
}

function outcomeOf(draft: Draft, isAtWork: boolean): Entry["outcome"] {
  const { kind, attempt, closing, error, fate, words, story, trees } = draft;
  const results = [...new Map(draft.gates.map((gate) => [gate.name, gate])).values()];
  const [failed, ...alsoFailed] = results.filter(({ ok }) => !ok);
  const promises = findPromises(words).filter(({ meant }) => meant);
  const isGivenUp = promises.some(({ text }) => isBlocked(text));
  if (attempt) {
    const score = attempt.score === undefined ? "" : `${showReading(attempt)}, `;
    return {
      text: score + oneLine(outcomeOfAttempt(attempt), 70),
      tone: attempt.isGain ? "good" : attempt.isUndone ? "warning" : "plain",
    };
  }
  if (fate === "set aside") return { text: isGivenUp ? "gave up; set aside" : fate, tone: "bad" };
  if (fate && draft.grade === "doubted") return { text: `${fate}, with a doubt`, tone: "warning" };
  if (fate) return { text: fate, tone: "good" };
  if (kind === "iteration" && !closing) return { text: isAtWork ? "in progress" : "cut short", tone: "warning" };
  if (error) return { text: `did not finish: ${oneLine(error, 60)}`, tone: "bad" };
  if (isGivenUp) return { text: "gave up", tone: "bad" };
  if (failed?.question) return { text: "claim doubted", tone: "warning" };
  // Under some settings every iteration is checked as if it claimed.
  const hasClaimed = closing?.claimed && (promises.length > 0 || !!story);
  if (failed) {
    const names = oneLine(failed.name, 40) + (alsoFailed.length ? ` and ${alsoFailed.length} more` : "");
    return { text: `${hasClaimed ? "claim refused: " : ""}${names} failing`, tone: "bad" };
  }
  if (results.length) return { text: "checks pass", tone: kind === "checks" ? "good" : "plain" };
  if (kind !== "iteration") return { text: "", tone: "plain" };
  return { text: trees ? (trees[0] === trees[1] ? "no change" : "files changed") : "no claim", tone: "plain" };
}
