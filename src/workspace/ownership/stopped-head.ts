import { gitMaybe } from "../../git/git.ts";
import type { Repo } from "../../git/repo.ts";
import type { StopPoint } from "../../state/events.ts";

/** By the branch's reflog, if the run had no time to note it. */
export async function headAtStop(repo: Repo, branch: string, { head, time }: StopPoint): Promise<string | undefined> {
  return gitMaybe(repo, [
    "rev-parse",
    "--verify",
    "--quiet",
    `${head ?? `${branch}@{${new Date(time).toISOString()}}`}^{commit}`,
  ]);
}
