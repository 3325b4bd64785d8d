// What an agent may do with branches besides committing on the run's.

import { git, gitMaybe } from "../../git/git.ts";
import { branchExists, currentBranch, isAncestor, tipOf } from "../../git/history.ts";
import type { Repo } from "../../git/repo.ts";
import { branchOf } from "../../state/run.ts";
import type { Checkout } from "../../store/checkout.ts";

/** After a turn. A branch that has a pull request keeps its name, since the request would be left behind. */
export async function followRenamedBranch(checkout: Checkout): Promise<void> {
  const { repo, run, name } = checkout;
  const branch = branchOf(run);
  const current = repo && branch && !name ? await currentBranch(repo) : undefined;
  if (!repo || !branch || !current || current === branch || (await branchExists(repo, branch))) return;
  const history = await gitMaybe(repo, ["log", "--walk-reflogs", "--format=%gs", `refs/heads/${current}`, "--"]);
  if (!history?.includes(`renamed refs/heads/${branch} to `)) return;
  if (run.pullRequest) await git(repo, ["branch", "--move", current, branch]);
  else checkout.record({ type: "branch-renamed", branch: current });
}

/** The branches that were committed on in this checkout since a time, and whose commits the run's own branch lacks. */
export async function branchesCommittedOn(repo: Repo, since: string, own?: string): Promise<string[]> {
  const log = await gitMaybe(repo, ["log", "--walk-reflogs", "--date=unix", "--format=%gd %gs", "HEAD", "--"]);
  const entries = [...(log ?? "").matchAll(/^HEAD@\{(\d+)\} (.*)/gm)].filter(
    ([, time]) => Number(time) >= Math.floor(Date.parse(since) / 1000),
  );
  const found = new Set<string>();
  let [home, current] = [own, own];
  for (const [, , subject = ""] of entries.toReversed()) {
    const [, from, to] = /^checkout: moving from (\S+) to (\S+)/.exec(subject) ?? [];
    home ??= from;
    current = to ?? current;
    if (subject.startsWith("commit") && current && current !== home) found.add(current);
  }
  const lacking: string[] = [];
  for (const branch of found) {
    const isMerged = async () => !!home && (await isAncestor(repo, await tipOf(repo, branch), `refs/heads/${home}`));
    if ((await branchExists(repo, branch)) && !(await isMerged())) lacking.push(branch);
  }
  return lacking.slice(0, 10);
}
