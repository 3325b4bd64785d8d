import { InputError } from "../../common/errors.ts";
import { timestamp } from "../../common/units.ts";
import { type Commit, commitRemoval, commitsIn, localCommits, planRemoval, showCommit } from "../../git/commits.ts";
import { git } from "../../git/git.ts";
import { currentBranch, freeBranch, headOf } from "../../git/history.ts";
import { transfer } from "../../git/trees.ts";
import { quote } from "../../process/shell.ts";
import type { EventOf } from "../../state/events.ts";
import type { Checkout } from "../../store/checkout.ts";
import { repoOf, requireNoOperation } from "../../workspace/repo.ts";
import type { Undoing } from "../work.ts";
import { passedStories } from "./history.ts";

/** A plan's rollback takes the commits of later stories off its branch, and opens those stories again. */
export async function planUndoing(
  checkout: Checkout,
  iteration: number,
  checkpoint: EventOf<"checkpoint">,
): Promise<Undoing> {
  const repo = repoOf(checkout);
  const { plan, first, stopPoint } = checkout.run;
  if (!plan || !first)
    throw new InputError(`Run ${checkout.run.id} never began its plan, so there is nothing to undo.`);
  await requireNoOperation(repo);
  if (plan.branch && (await currentBranch(repo)) !== plan.branch) {
    throw new InputError(
      `Run ${checkout.run.id} worked on the branch ${plan.branch}. First type: git switch ${quote(plan.branch)}`,
    );
  }
  const events = checkout.loop.events();
  const passed = passedStories(events);
  const firstLater = passed.findIndex((story) => story.iteration > iteration);
  const [staying, undone] = firstLater < 0 ? [passed, []] : [passed.slice(0, firstLater), passed.slice(firstLater)];
  const floor = staying.at(-1)?.commit ?? plan.base;

  const tip = await headOf(repo);
  const users = new Set(events.flatMap((event) => (event.type === "user-changes" ? event.commits : [])));
  const lastOwn = stopPoint?.head ?? passed.at(-1)?.commit ?? floor;
  const ours = new Set((await localCommits(repo, `${floor}..${lastOwn}`)).map(({ identity }) => identity));
  // One that was made in a story's worktree, and has been pushed, would pass for a remote's.
  const landed = new Set(undone.map(({ commit }) => commit));
  const isOurs = ({ id, identity }: Commit) => (ours.has(identity) || landed.has(id)) && !users.has(identity);
  // Within the story that is still open, only files go back, as in any other run.
  const commits = undone.length || !iteration ? (await commitsIn(repo, `${plan.base}..${tip}`)).filter(isOurs) : [];
  const removal = await planRemoval(repo, plan.base, tip, commits);

  // A worktree's checkpoint is not the branch's, and one from just before a story passed lacks its flag.
  const isOnBranch = !checkpoint.lane && !staying.some((story) => story.iteration === iteration);
  const withStories = () => transfer(repo, first.tree, { from: plan.base, to: floor, prefer: "change" });
  const reopened = undone.map(({ id }) => id);
  return {
    tree: isOnBranch ? checkpoint.tree : (await withStories()).tree,
    commits: commits.map(showCommit),
    reopened,
    async prepare() {
      const kept = commits.length
        ? await freeBranch(repo, `archive/${plan.branch || "plan"}-${timestamp()}`)
        : undefined;
      const head = await commitRemoval(
        repo,
        removal,
        `revert: undo run ${checkout.run.id} after iteration ${iteration}`,
      );
      if (kept) await git(repo, ["branch", kept, tip]);
      return { head, kept };
    },
  };
}
