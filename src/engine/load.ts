import type { Settings } from "../options/table.ts";
import type { Work } from "../work/work.ts";

const LOADERS = {
  task: () => import("../work/task.ts"),
  plan: () => import("../plan/workflow/work.ts"),
} satisfies Record<string, () => Promise<{ work: Work }>>;

/** The kind of work that these settings ask for. */
export async function loadWork(settings: Settings): Promise<Work> {
  return (await LOADERS[settings.prd ? "plan" : "task"]()).work;
}
