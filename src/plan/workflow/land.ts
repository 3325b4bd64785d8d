import { messageOf } from "../../common/errors.ts";
import { writeAtomic } from "../../common/files.ts";
import { firstFew, oneLine } from "../../common/text.ts";
import { runForResult } from "../../gates/command.ts";
import type { Round } from "../../gates/gate.ts";
import { moveBaseline } from "../../gates/load.ts";
import { recordResult, runRound } from "../../gates/round.ts";
import { git, gitList } from "../../git/git.ts";
import { commitTree, headOf } from "../../git/history.ts";
import { type EventOf, type GateResult, Halt } from "../../rules/events.ts";
import type { Loop } from "../../store/loop.ts";
import { keepTree } from "../../workspace/checkpoints.ts";
import { repoOf } from "./branch.ts";
import { commitStory } from "./commit.ts";
import { passStory } from "./pass.ts";
import { clearCopies } from "./worktree.ts";

export interface Landing {
  gates: GateResult[];
  /** It failed only once other stories' work was merged in. */
  excused?: boolean;
}

/** Brings a worktree's finished story onto the plan's branch. One story lands at a time. */
export function landStory(
  lane: Loop,
  story: EventOf<"story-started">,
  words: string,
  passed: Round,
  checks: string[],
): Promise<Landing> {
  return lane.inTurn(async () => {
    const { main } = lane;
    const tip = await headOf(repoOf(main));
    const { merged, failure } = await catchUp(lane, tip);
    if (failure) return { gates: [recordResult(lane, failure)], excused: merged };
    const round = merged ? await runRound(lane, { purpose: "merge", checks }) : passed;
    const red = round.results.filter((gate) => !gate.ok);
    if (red.length) {
      const summary = "other stories have landed, and with their work merged into your files the gates fail";
      return {
        gates: [recordResult(lane, { kind: "merge", name: "merge", ok: false, summary }), ...red],
        excused: true,
      };
    }
    const committed = await commitStory(lane, story, tip, { empty: false });
    if (!committed.ok) return { gates: [recordResult(lane, committed)] };
    await git(repoOf(main), ["merge", "--quiet", "--ff-only", "--no-autostash", await headOf(repoOf(lane))]).catch(
      (error: unknown) => {
        throw new Halt({ status: "paused", reason: `${oneLine(story.id)} cannot land: ${messageOf(error)}` });
      },
    );
    writeAtomic(lane.path("landed"), "", { durable: false });
    await moveBaseline(main, { round });
    return { gates: [await passStory(main, story, words)] };
  });
}

/**
 * Leaves the worktree at the branch's tip, with the story's work as uncommitted changes. So a conflict is
 * only markers in files, and the agent needs no git command to resolve it.
 */
async function catchUp(lane: Loop, tip: string): Promise<{ merged: boolean; failure?: GateResult }> {
  const repo = repoOf(lane);
  const fail = (summary: string, detail?: string): GateResult => ({
    kind: "merge",
    name: "merge",
    ok: false,
    summary,
    detail,
  });
  const conflict = (files: string[]) =>
    fail(
      `conflict in ${firstFew(files, 10).join(", ")}`,
      "Other stories have landed, and their work is merged into your files. Resolve each conflict so that both sides' work is kept, and remove the markers.",
    );
  await clearCopies(lane);
  const base = await git(repo, ["merge-base", "HEAD", tip]);
  const { tree } = await keepTree(lane, repo);
  const marked = await gitList(repo, [
    "diff-tree",
    "-r",
    "-z",
    "--name-only",
    "-G^(>{7} [0-9a-f]{40,}|<{7} HEAD\r?$)",
    base,
    tree,
  ]);
  if (marked.length) return { merged: false, failure: conflict(marked) };
  if (base === tip) {
    await git(repo, ["reset", "--quiet", tip]);
    return { merged: false };
  }
  await git(repo, ["reset", "--quiet", await commitTree(repo, tree, [base], "wip")]);
  const merge = await runForResult(
    lane,
    { file: "git", args: ["merge", "--no-commit", "--no-ff", "--no-autostash", tip] },
    "merge",
  );
  const conflicts = await gitList(repo, ["diff-files", "-z", "--name-only", "--diff-filter=U", "--ignore-submodules"]);
  if (!merge.ok && !conflicts.length) return { merged: false, failure: fail(merge.summary, merge.detail) };
  await git(repo, ["reset", "--quiet", tip]);
  await moveBaseline(lane, {});
  lane.record({
    type: "baseline",
    red: lane.run.failedAtBaseline ?? [],
    tree: await git(repo, ["rev-parse", `${tip}^{tree}`]),
  });
  return { merged: true, failure: conflicts.length ? conflict([...new Set(conflicts)]) : undefined };
}
