import { orUndefined } from "../../common/errors.ts";
import { readIfThere } from "../../common/files.ts";
import { capitalized, oneLine } from "../../common/text.ts";
import { showMoment } from "../../common/units.ts";
import { isCiOpen } from "../../state/ci.ts";
import { type Run, subjectOf } from "../../state/run.ts";
import type { Loop } from "../../store/loop.ts";
import { copyPath } from "../../store/state-file.ts";
import { parseState } from "../../store/state-format.ts";
import { composeTask } from "../../work/task-text.ts";
import { masked } from "../../workspace/secrets/mask.ts";
import type { Overview } from "../overview.ts";
import { lastAtWork, overviewOf } from "../overview.ts";
import { phraseText } from "../phrase.ts";
import type { FinalChange } from "./change.ts";
import { addDiffs, finalChange } from "./change.ts";
import type { CheckHistory } from "./checks.ts";
import { checkHistories } from "./checks.ts";
import type { RoundRow } from "./rounds.ts";
import { roundRows } from "./rounds.ts";
import type { StoryRow } from "./stories.ts";
import { storyRows } from "./stories.ts";
import type { Entry } from "./timeline.ts";
import { summaryIn, timelineOf } from "./timeline.ts";

const LONGEST_TITLE = 90;

const HEADLINES: Record<Overview["state"], string> = {
  running: "Still running",
  completed: "Completed",
  doubted: "Doubted: it may not be done",
  "max-iterations": "Not done",
  blocked: "Blocked",
  stalled: "Stalled",
  budget: "Not done",
  failed: "Failed",
  paused: "Paused",
  interrupted: "Interrupted",
  cancelled: "Cancelled",
  undone: "Undone",
  "partly undone": "Partly undone",
  restored: "Restored",
};

/** The overview of a run, with all its history. */
export interface Report extends Overview {
  run: Run;
  headline: string;
  /** For a run that is going on, was rolled back, or ended with nobody to see. */
  asOf?: string;
  /** What the run is about, if that can be said whole in a line. */
  title?: string;
  task: string;
  /** What the agent was last sent. */
  sent: string;
  /** What the agent says that it did. Stories, rounds and attempts each have their own. */
  summary: string;
  change: FinalChange;
  checks: CheckHistory[];
  stories: StoryRow[];
  rounds: RoundRow[];
  timeline: Entry[];
}

export async function reportOf(loop: Loop): Promise<Report> {
  const { run } = loop;
  const overview = overviewOf(loop, "runner");
  const events = loop.events();
  const isLive = overview.state === "running";
  const timeline = timelineOf(events, run, { isLive, until: lastAtWork(loop) });
  const stories = storyRows(loop, events, timeline, isLive);
  await addDiffs(loop, stories, timeline);
  const rounds = roundRows(run, timeline);
  const task = taskOf(loop);
  return masked(loop, {
    ...overview,
    run,
    ...verdictOf(run, overview),
    asOf: asOf(loop, overview),
    title:
      run.followUps?.findLast(({ isAfterLanding }) => isAfterLanding)?.title ??
      titleOf(run.plan ? subjectOf(run) : task),
    task,
    sent: readIfThere(loop.path("prompt.txt")) ?? "",
    summary: stories.length || rounds.length || run.climb ? "" : summaryIn(timeline),
    change: await finalChange(loop),
    checks: checkHistories(timeline),
    stories,
    rounds,
    timeline,
  });
}

/** The reason is left out where it would repeat the headline, or the title. */
function verdictOf(run: Run, { state, isWaiting, reason }: Overview): Pick<Report, "headline" | "reason"> {
  if (isWaiting) return { headline: isCiOpen(run) ? "Waiting for CI" : "Waiting", reason };
  if (state === "running") return { headline: HEADLINES.running, reason: [] };
  const text = phraseText(reason);
  return text.startsWith(`${state} `)
    ? { headline: capitalized(text), reason: [] }
    : { headline: HEADLINES[state], reason };
}

function asOf(loop: Loop, { state }: Overview): string | undefined {
  const { status, rolledBack, lastActive } = loop.run;
  const moment = (time: number) => showMoment(time, 0);
  if (rolledBack) return `Rolled back on ${moment(Date.parse(rolledBack.at))}.`;
  if (state === "running") return status === "running" ? `As of ${moment(Date.now())}.` : undefined;
  const last = status === "running" ? lastAtWork(loop) : state === "interrupted" && lastActive;
  return last ? `Its last sign of life was on ${moment(last)}.` : undefined;
}

function taskOf(loop: Loop): string {
  const typed = orUndefined(() => parseState(readIfThere(copyPath(loop)) ?? "", "").prompt) ?? loop.run.task;
  return composeTask(readIfThere(loop.path("prompt-file.md")) ?? "", typed);
}

/** The task's first line, or else its first sentence. */
function titleOf(task: string): string | undefined {
  const line = oneLine(/^[#\s]*(.*)/.exec(task)?.[1] ?? "", 1000);
  const candidates = [line, line.split(/(?<=[.!?:。])\s/)[0] ?? ""].map((text) => text.replace(/[.:。]$/, ""));
  return candidates.find((text) => text && text.length <= LONGEST_TITLE && !text.endsWith("…"));
}
