import * as z from "zod/mini";
import { InputError } from "../../common/errors.ts";
import type { Loop } from "../../store/loop.ts";
import { Api, addressIn } from "./api.ts";

const PULL = z.object({
  state: z.string(),
  merged: z.optional(z.boolean()),
  /** Null until GitHub has tried the merge. */
  mergeable: z.nullish(z.boolean()),
  head: z.object({ sha: z.string() }),
  base: z.object({ sha: z.string(), ref: z.string() }),
});
export type Pull = z.infer<typeof PULL>;

/** The API of the repository that has a run's pull request. */
export function apiOf({ run, home, signal }: Loop): Api {
  const address = addressIn(run.pullRequest ?? "", "pull");
  if (!address) throw new InputError(`Run ${run.id} has no pull request. To open one: ralph pr --run ${run.id}`);
  return new Api(home, address, signal);
}

export function readPull(api: Api): Promise<Pull> {
  return api.get(`pulls/${api.address.number}`, PULL);
}

/** Undefined while it is open. */
export function whyClosed({ state, merged }: Pull): string | undefined {
  return state === "open" ? undefined : `the pull request has been ${merged ? "merged" : "closed"}`;
}
