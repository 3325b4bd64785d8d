import { basename } from "node:path";
import { oneLine } from "../common/text.ts";
import { capOf } from "../rules/budget.ts";
import { DRIVERS } from "../rules/drivers.ts";
import { keepsStateFile, type Mode } from "../state/events.ts";
import { gradeOf } from "../state/proof.ts";
import { branchOf, subjectOf } from "../state/run.ts";
import { findRun } from "../store/find.ts";
import type { Loop } from "../store/loop.ts";
import {
  belongsTo,
  currentStatus,
  isLive,
  runsAround,
  type UnownedStateFile,
  unownedStateFilesIn,
} from "../store/runs.ts";
import { showClimb } from "../work/score/words.ts";
import { reviewOf } from "./criteria.ts";
import type { ViewLine } from "./line.ts";
import { overviewOf, timeSpent } from "./overview.ts";
import { summary } from "./summary.ts";

const RECENT_MS = 12 * 3_600_000;
const OTHERS_SHOWN = 5;
const UNOWNED = "no run here owns this state file";

/** Live runs in full, or else the newest; then a line for each of the next few. */
export function statusOf(dir: string, reader: Mode, id?: string): ViewLine[] {
  const runs = select(dir, id);
  const live = runs.filter(isLive);
  const full = live.length ? live : runs.slice(0, 1);
  const others = runs.filter((loop) => !full.includes(loop)).slice(0, OTHERS_SHOWN);
  const { start, resume } = DRIVERS[reader].commands;
  const lines = [
    ...full.flatMap((loop) => summary(loop, reader)),
    ...others.map((loop) => `Also ${brief(loop)} · ${oneLine(subjectOf(loop.run), 40)}`),
    ...(id ? [] : unownedStateFilesIn(dir, runs)).map(
      ({ path, found }) =>
        found.problem ?? `${path} (iteration ${found.state.fields.iteration ?? 1}): ${UNOWNED}. ${resume} adopts it.`,
    ),
  ];
  return lines.length ? lines : [`No Ralph loop has run here. Start one with: ${start} "your task"`];
}

/** For a status bar: what is live, else the newest run while it waits or is news. */
export function statusLine(dir: string, id?: string): string {
  const runs = select(dir, id).filter((loop) => id || belongsTo(loop, dir));
  const live = runs.filter(isLive);
  const news = runs
    .slice(0, 1)
    .filter(
      (loop) => id || keepsStateFile(currentStatus(loop).status) || Date.now() - Date.parse(loop.run.at) < RECENT_MS,
    );
  return (live.length ? live : news).map((loop) => `ralph ${brief(loop)}`).join(" | ");
}

export function statusJson(dir: string, id?: string): object[] {
  const runs = select(dir, id);
  return [...runs.map(runJson), ...(id ? [] : unownedStateFilesIn(dir, runs)).map(unownedJson)];
}

/** Those that `statusOf` is likely to show. */
export function shownRuns(dir: string, id?: string): Loop[] {
  return select(dir, id).slice(0, OTHERS_SHOWN + 1);
}

function select(dir: string, id?: string): Loop[] {
  const named = id && findRun(dir, { id });
  return named ? [named] : runsAround(dir);
}

function brief(loop: Loop): string {
  const { id, state, isWaiting, figures, lead } = overviewOf(loop, "runner");
  const { climb, ci, landedIn } = loop.run;
  const news = landedIn ? ["merged"] : ci ? [`CI ${ci.state}`] : [];
  const grade = climb ? undefined : lead;
  const score = climb && state !== "undone" ? [showClimb(climb)] : [];
  return [`${id} ${isWaiting ? "waiting" : state}${grade ? `: ${grade}` : ""}`, ...score, ...news, ...figures].join(
    " · ",
  );
}

function runJson(loop: Loop): object {
  const { run } = loop;
  const { status, reason } = currentStatus(loop);
  return {
    id: run.id,
    mode: run.mode,
    status,
    reason,
    rolled_back_to: run.rolledBack?.iteration ?? null,
    proof: gradeOf(run) ?? null,
    doubts: run.proof?.doubts.map((doubt) => ({ ...doubt, answer: doubt.answer ?? null })) ?? [],
    criteria: reviewOf(loop).criteria.map(({ story, text, status, shownBy, failedOnOldCode, unknownName }) => ({
      story: story ?? null,
      text,
      status,
      shown_by: shownBy ?? null,
      failed_on_old_code: failedOnOldCode ?? null,
      unknown_name: unknownName ?? null,
    })),
    score: run.climb ? { start: run.climb.start, best: run.climb.bestScore } : null,
    iteration: run.iteration,
    max_iterations: capOf(run),
    task: run.task,
    dir: loop.main.dir,
    branch: branchOf(run) ?? null,
    merged_into: run.landedIn ?? null,
    pull_request: run.pullRequest ?? null,
    ci: run.ci ? { state: run.ci.state, summary: run.ci.summary, commit: run.ci.commit ?? null } : null,
    follow_ups: (run.followUps ?? []).map(({ id, title, sources }) => ({ id, title, sources })),
    state_file: loop.statePath,
    started_at: run.startedAt,
    elapsed_ms: timeSpent(loop),
    tokens: run.tokens,
    cost: run.cost ?? null,
    gates: run.gates.map(({ lane, iteration, ...result }) => ({ ...result, lane: lane || undefined })),
    stories: run.plan
      ? { total: run.plan.total, passed: run.plan.passed, skipped: run.plan.setAside.map((story) => story.id) }
      : null,
  };
}

function unownedJson({ path, found }: UnownedStateFile): object {
  const iteration = found.state?.fields.iteration ?? 1;
  return {
    id: basename(path),
    mode: "session",
    status: "paused",
    reason: found.problem ?? UNOWNED,
    iteration,
    state_file: path,
  };
}
