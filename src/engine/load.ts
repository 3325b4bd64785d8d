import type { Repo } from "../git/repo.ts";
import type { Settings } from "../options/table.ts";
import { scoreCommand } from "../options/table.ts";
import type { Loop } from "../store/loop.ts";
import type { Work } from "../work/work.ts";

const LOADERS = {
  task: () => import("../work/task/work.ts"),
  plan: () => import("../work/plan/work.ts"),
  climb: () => import("../work/score/work.ts"),
} satisfies Record<string, () => Promise<{ work: Work }>>;

/** The kind of work that these settings ask for. */
export async function loadWork(settings: Settings): Promise<Work> {
  const kind = settings.prd ? "plan" : scoreCommand(settings) ? "climb" : "task";
  return (await LOADERS[kind]()).work;
}

const LATE = {
  pullRequest: () => import("../delivery/pull-request.ts"),
};

export async function publish(loop: Loop): Promise<void> {
  await (await LATE.pullRequest()).openPullRequest(loop);
}

/** Returns what the user should know of it. */
export async function requirePublishable(
  dir: string,
  repo: Repo | undefined,
  branch: string | undefined,
  base?: string,
): Promise<string[]> {
  return (await LATE.pullRequest()).previewPullRequest(dir, repo, branch, base);
}
