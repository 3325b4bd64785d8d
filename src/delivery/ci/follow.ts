// From a pushed branch to CI's verdict, or to the next follow-up.

import { plural } from "../../common/text.ts";
import { changedPaths } from "../../git/diff.ts";
import { unlessRefused } from "../../git/git.ts";
import { tipOf } from "../../git/history.ts";
import type { CiVerdict } from "../../state/ci.ts";
import type { Words } from "../../state/follow-up.ts";
import { branchOf } from "../../state/run.ts";
import type { Loop } from "../../store/loop.ts";
import { noteTest } from "../../store/plan-files.ts";
import { repoOf } from "../../workspace/repo.ts";
import { findIncoming, type Incoming } from "../catch-up.ts";
import { apiOf, readPull, whyClosed } from "../github/pull.ts";
import { verdictOn, withState } from "./checks.ts";
import { wordsForFailures } from "./read.ts";
import { awaitChecks } from "./wait.ts";

const MOST_FIXES = 3;
/** Others may go on pushing for ever. */
const MOST_REOPENINGS = 10;

/** With `goesOn`, the run opens again: for the words, or with none to judge its branch once more. */
export interface Hearing {
  verdict: CiVerdict;
  words?: Words;
}

export async function hearCi(loop: Loop): Promise<Hearing> {
  const { published, pullRequest } = loop.run;
  if (!published?.url) {
    const hearing = pullRequest ? await whyNotPushed(loop) : undefined;
    return hearing ?? { verdict: { state: "unknown", summary: "not asked, since there is no pull request" } };
  }
  const api = apiOf(loop);
  const commit = await tipOf(loop.homeRepo ?? repoOf(loop.main), branchOf(loop.run));
  loop.record({ type: "ci", state: "waiting", summary: `waiting for the checks of ${published.url}`, commit });
  const heard = await awaitChecks(loop, api, commit);
  if ("closed" in heard) return { verdict: { state: "closed", summary: heard.closed, commit } };
  if ("problem" in heard)
    return { verdict: { state: "unknown", summary: `could not be read: ${heard.problem}`, commit } };
  if ("incoming" in heard) return afterIncoming(loop, heard.incoming);

  const { checks, onBase, waited } = heard;
  const verdict = { ...verdictOn(checks, onBase, waited), commit };
  const failed = withState(checks, "failed").filter((check) => !onBase.includes(check));
  if (!failed.length) return { verdict };
  const { fixes = 0, failedOn } = loop.run.ci ?? {};
  if (failedOn && !(await hasChangedWork(loop, failedOn, commit)))
    return giveUp(verdict, "CI fails, and the agent changed nothing for it");
  if (fixes >= MOST_FIXES) return giveUp(verdict, `CI still fails after ${plural(fixes, "fix", "fixes")}`);
  return { verdict: { ...verdict, goesOn: true }, words: await wordsForFailures(api, failed, commit, fixes) };
}

/** A plan notes every story in its own files. */
async function hasChangedWork(loop: Loop, from: string, to: string): Promise<boolean> {
  const changed = await unlessRefused(changedPaths(repoOf(loop.main), from, to));
  return !changed?.every(noteTest(loop));
}

/** A push is refused once somebody else has pushed, and is not tried once the pull request is closed. */
async function whyNotPushed(loop: Loop): Promise<Hearing> {
  const closed = whyClosed(await readPull(apiOf(loop)));
  if (closed) return { verdict: { state: "closed", summary: closed } };
  const incoming = await findIncoming(loop);
  if (incoming?.isOwnBranch) return afterIncoming(loop, incoming);
  return { verdict: { state: "unknown", summary: "not asked, since the latest work is not pushed" } };
}

function afterIncoming(loop: Loop, incoming: Incoming): Hearing {
  const words = wordsForConflict(incoming);
  const summary = words ? `the branch conflicts with ${incoming.name}` : `somebody has pushed to ${incoming.name}`;
  const verdict: CiVerdict = { state: "unknown", summary };
  // A climb would undo a resolution, which gains no score.
  if (words && loop.run.climb) return giveUp(verdict, `${summary}. Merge that by hand`);
  if ((loop.run.ci?.reopenings ?? 0) >= MOST_REOPENINGS) return giveUp(verdict, `${summary}, again and again`);
  return { verdict: { ...verdict, goesOn: true }, words };
}

export function wordsForConflict({ name, merge }: Incoming): Words | undefined {
  if (!merge?.conflicts.length) return undefined;
  const title = `Resolve the conflict with ${name}`;
  return { text: `${title}.`, title, sources: ["conflict"] };
}

function giveUp(verdict: CiVerdict, reason: string): Hearing {
  return { verdict: { ...verdict, ending: { status: "blocked", reason } } };
}
