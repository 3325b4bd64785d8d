import { digest, oneLine } from "../common/text.ts";
import type { Event, GateResult } from "./events.ts";
import type { Lane } from "./lane.ts";
import type { Run } from "./run.ts";

// Under --escalate: which agent has the work, and how it has fared.

const ROUNDS_KEPT = 10;
const FAILURES_KEPT = 20;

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
export interface Tried {
  iteration: number;
  words: string;
  claimed: boolean;
  /** The kinds of gate that failed, the first failure in words, and a digest of them all. */
  failed?: { kinds: string[]; first: string; digest: string };
}

export interface Escalation {
  /** The value of --agent, and the place in it of the one that has the work. */
  agents?: string;
  level: number;
  /** Its latest iterations, and those of the agents before it. */
  rounds: Tried[];
  earlier: Tried[];
  /** Of the iteration in progress. */
  failures: Failure[];
}

/** Another list of agents begins with its first. */
export function escalationOf({ settings }: Run, { escalation }: Lane): Escalation {
  const holds = settings.escalate && escalation && escalation.agents === settings.agent;
  return holds ? escalation : { agents: settings.agent, level: 0, rounds: [], earlier: [], failures: [] };
}

export function escalationAfter(run: Run, lane: Lane, event: Event): Escalation | undefined {
  if (!run.settings.escalate) return undefined;
  const escalation = escalationOf(run, lane);
  switch (event.type) {
    case "story-started":
    case "story-passed":
    case "story-skipped":
    case "story-dropped":
    case "rolled-back":
      return undefined;
    // A gain shows that the climb is no longer stuck.
    case "attempt":
      return event.isGain ? undefined : escalation;
    case "escalated": {
      const earlier = [...escalation.earlier, ...escalation.rounds].slice(-ROUNDS_KEPT);
      return { ...escalation, level: event.level, rounds: [], earlier };
    }
    case "iteration-started":
      return { ...escalation, failures: [] };
    case "gate": {
      const others = escalation.failures.filter(({ kind, name }) => kind !== event.kind || name !== event.name);
      const failures = event.ok || event.baseline ? others : [...others, failureOf(event)];
      return { ...escalation, failures: failures.slice(0, FAILURES_KEPT) };
    }
    case "iteration-ended": {
      if (event.excused || !lane.open) return escalation;
      const { iteration, claimed } = event;
      const words = oneLine(lane.reply?.error ?? lane.reply?.words ?? "", 300);
      const round = { iteration, words, claimed, failed: failedIn(escalation.failures, lane) };
      return { ...escalation, rounds: [...escalation.rounds, round].slice(-ROUNDS_KEPT) };
    }
    default:
      return lane.escalation;
  }
}

function failureOf({ kind, name, summary, detail = "" }: GateResult): Failure {
  return { kind, name, summary, digest: digest(`${name} ${summary} ${detail}`.replace(NOISE, "")) };
}

function failedIn(failures: Failure[], { trend, iteration }: Lane): Tried["failed"] {
  const [first] = failures;
  if (!first) return undefined;
  // A report's names of the failing tests say more than a check's output.
  const tests = trend?.failing?.find((round) => round.iteration === iteration && round.count > 0);
  return {
    kinds: [...new Set(failures.map(({ kind }) => kind))],
    first: `${oneLine(first.name, 100)}: ${oneLine(first.summary, 200)}`,
    digest: tests?.digest ?? digest(failures.map((failure) => failure.digest).join()),
  };
}
