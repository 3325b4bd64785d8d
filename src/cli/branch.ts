import { InputError } from "../common/errors.ts";
import { keepLaterCommits } from "../delivery/branch.ts";
import { cleanWorktrees } from "../delivery/clean.ts";
import { openPullRequest, requirePublishable } from "../delivery/finish.ts";
import { recordMissedEnding } from "../engine/end.ts";
import { branchOf } from "../state/run.ts";
import { isAwaitingCi, isDriven, runsAround } from "../store/runs.ts";
import { publicationOf } from "../views/branch.ts";
import { phraseText } from "../views/phrase.ts";
import { type Action, requireRun } from "./command.ts";
import { print } from "./terminal.ts";

export const pr: Action = async (invocation) => {
  const loop = requireRun(invocation);
  if (isDriven(loop) || isAwaitingCi(loop))
    throw new InputError(`Run ${loop.run.id} is still running. Wait for it, or type: ralph pause`);
  await requirePublishable(loop.home, loop.homeRepo, branchOf(loop.run));
  await recordMissedEnding(loop);
  await keepLaterCommits(loop);
  await openPullRequest(loop);
  print(...publicationOf(loop.run).map((phrase) => phraseText(phrase)));
  return loop.run.published?.url ? 0 : 1;
};

export const clean: Action = async ({ dir, flags }) => {
  const interrupted = flags.dry_run ? [] : runsAround(dir).filter(({ main }) => main.lane.takeback);
  for (const loop of interrupted) await recordMissedEnding(loop);
  const cleanings = await cleanWorktrees(dir, !!flags.dry_run);
  const removed = flags.dry_run ? "Would remove" : "Removed";
  const lines = cleanings.map(({ run, path, unsaved }) =>
    unsaved
      ? `Kept ${path} (run ${run}). It has work that is saved nowhere else: ${unsaved}. Save or delete that, and clean again`
      : `${removed} ${path} (run ${run})`,
  );
  print(...(lines.length ? lines : ["No finished run has a worktree."]));
};
