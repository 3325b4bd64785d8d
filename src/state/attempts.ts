// The latest iterations on one task or story: what each tried, and how it failed.

import { clip, collapse, digest, oneLine } from "../common/text.ts";
import type { Event, GateResult } from "./events.ts";
import type { Lane } from "./lane.ts";
import { withoutPromises } from "./reply.ts";
import type { Run } from "./run.ts";

const ATTEMPTS_KEPT = 10;
const FAILURES_KEPT = 20;
/** In characters, from the start and the end, where an agent sums up. */
const WORDS_KEPT = 400;

/** What differs between two runs of a check that fail in the same way: durations, times, addresses, temporary names. */
const NOISE =
  /\b\d+(\.\d+)? ?(ms|µs|s|secs?|seconds?)\b|duration\w*:? [\d.]+|\b\d\d:\d\d(:\d\d)?([.,]\d+)?|0x[\da-f]+|\/(tmp|var\/folders)\/\S+|node:\d+|seed:? \d+/gi;

interface Failure {
  kind: string;
  name: string;
  summary: string;
  digest: string;
}

/** An iteration that counted. */
export interface Attempt {
  iteration: number;
  words: string;
  claimed: boolean;
  /** The kinds of gate that failed, the most telling failure in words, and a digest of them all. */
  failed?: { kinds: string[]; summary: string; digest: string };
}

export interface Attempts {
  past: Attempt[];
  /** Of the iteration in progress. */
  failures: Failure[];
}

/** After these, what was tried is no longer in the files, or was for other work. */
export function isNewWork({ type }: Event): boolean {
  return ["story-started", "story-passed", "story-skipped", "story-dropped", "rolled-back"].includes(type);
}

export function countsAsAttempt(lane: Lane, event: Event): boolean {
  return event.type === "iteration-ended" && lane.open && !event.excused;
}

export function attemptsAfter(run: Run, lane: Lane, event: Event): Attempts | undefined {
  if (isNewWork(event)) return undefined;
  const { past = [], failures = [] } = lane.tried ?? {};
  if (event.type === "iteration-started") return { past, failures: [] };
  if (event.type === "gate") {
    const others = failures.filter(({ kind, name }) => kind !== event.kind || name !== event.name);
    const all = event.ok || event.baseline ? others : [...others, failureOf(run, event)];
    return { past, failures: all.slice(0, FAILURES_KEPT) };
  }
  if (event.type !== "iteration-ended" || !countsAsAttempt(lane, event)) return lane.tried;
  const { iteration, claimed } = event;
  const words = collapse(clip(lane.reply?.error ?? withoutPromises(lane.reply?.words ?? ""), WORDS_KEPT));
  const attempt = { iteration, words, claimed, failed: failedIn(failures, lane) };
  return { past: [...past, attempt].slice(-ATTEMPTS_KEPT), failures: [] };
}

/** Only --escalate compares outputs, so no other run pays for their digests. */
function failureOf({ settings }: Run, { kind, name, summary, detail = "", verbatim }: GateResult): Failure {
  const same = settings.escalate ? digest(`${name} ${summary} ${detail}`.replace(NOISE, "")) : "";
  // A reviewer's or the proof's detail begins with its reason. A check's output seldom does.
  const reason = verbatim ? "" : oneLine(/^(?:- )?(.*)/.exec(detail.trim())?.[1] ?? "", 200);
  const isNews = reason && !summary.includes(reason);
  return { kind, name, summary: isNews ? `${oneLine(summary)}: ${reason}` : oneLine(summary), digest: same };
}

/** A report's names of the failing tests say more than a check's output. */
function failedIn(failures: Failure[], { trend, iteration }: Lane): Attempt["failed"] {
  const telling = failures.find(({ kind }) => kind === "tests") ?? failures[0];
  if (!telling) return undefined;
  const tests = trend?.failing?.find((round) => round.iteration === iteration && round.count > 0);
  return {
    kinds: [...new Set(failures.map(({ kind }) => kind))],
    summary: `${oneLine(telling.name, 100)}: ${telling.summary}`,
    digest: tests?.digest ?? failures.map((failure) => failure.digest).join(),
  };
}
