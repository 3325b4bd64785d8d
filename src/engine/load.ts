import type { Repo } from "../git/repo.ts";
import type { Settings } from "../options/table.ts";
import type { Loop } from "../store/loop.ts";
import type { Work } from "../work/work.ts";

const LOADERS = {
  task: () => import("../work/task.ts"),
  plan: () => import("../plan/workflow/work.ts"),
} satisfies Record<string, () => Promise<{ work: Work }>>;

/** The kind of work that these settings ask for. */
export async function loadWork(settings: Settings): Promise<Work> {
  return (await LOADERS[settings.prd ? "plan" : "task"]()).work;
}

const LATE = {
  pullRequest: () => import("./pull-request.ts"),
};

export async function publish(loop: Loop): Promise<void> {
  await (await LATE.pullRequest()).openPullRequest(loop);
}

export async function requirePublishable(
  dir: string,
  repo: Repo | undefined,
  branch: string | undefined,
): Promise<void> {
  await (await LATE.pullRequest()).findUpstream(dir, repo, branch);
}
