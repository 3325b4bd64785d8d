import type { Settings } from "../options/table.ts";
import type { WorkKind } from "../options/work.ts";
import { workKindOf } from "../options/work.ts";
import type { Work } from "../work/work.ts";

const LOADERS = {
  task: () => import("../work/task/work.ts"),
  plan: () => import("../work/plan/work.ts"),
  score: () => import("../work/score/work.ts"),
} satisfies Record<WorkKind["key"], () => Promise<{ work: Work }>>;

/** The kind of work that these settings ask for. */
export async function loadWork(settings: Settings): Promise<Work> {
  return (await LOADERS[workKindOf(settings).key]()).work;
}
