// What is new on a run's pull request, for `ralph resume --ci`.

import { firstFew, oneLine, plural } from "../common/text.ts";
import { isAncestor, tipOf } from "../git/history.ts";
import { takesFollowUp, type Words } from "../state/follow-up.ts";
import { branchOf } from "../state/run.ts";
import type { Loop } from "../store/loop.ts";
import { repoOf } from "../workspace/repo.ts";
import { findIncoming } from "./catch-up.ts";
import { verdictOn, withState } from "./ci/checks.ts";
import { wordsForConflict } from "./ci/follow.ts";
import { readChecks, redOnBase, wordsForFailures } from "./ci/read.ts";
import type { Api } from "./github/api.ts";
import { newsIn, readComments, takenIn } from "./github/comments.ts";
import { apiOf, type Pull, readPull, whyClosed } from "./github/pull.ts";

const MOST_NAMED = 20;

export type News = { closed: string } | { words?: Words };

/** It journals what it has found, and takes nothing. `typed` are the person's own words, which come first. */
export async function readNews(loop: Loop, typed?: Words): Promise<News> {
  const api = apiOf(loop);
  const pull = await readPull(api);
  const closed = whyClosed(pull);
  if (closed) return { closed };
  const { words, notTaken, left } = newsIn(await readComments(api), takenIn(loop.events()));
  if (notTaken.length || loop.run.commentsNotTaken?.length)
    loop.record({ type: "comments-not-taken", comments: firstFew(notTaken, MOST_NAMED) });
  if (left)
    loop.notice(`${plural(left, "more comment")} did not fit. For those, type ralph resume --ci again afterwards.`);
  // Unfinished work is red for its own reasons, and CI is heard once it is done.
  if (!takesFollowUp(loop.run)) return { words: joined([typed, words]) };
  const incoming = loop.run.climb ? undefined : await findIncoming(loop);
  return { words: joined([typed, words, await failuresOf(loop, api, pull), incoming && wordsForConflict(incoming)]) };
}

async function failuresOf(loop: Loop, api: Api, { head, base }: Pull): Promise<Words | undefined> {
  const tip = await tipOf(loop.homeRepo ?? repoOf(loop.main), branchOf(loop.run)).catch(() => head.sha);
  // A commit that is not pushed yet may be the fix.
  if (tip !== head.sha && loop.homeRepo && (await isAncestor(loop.homeRepo, head.sha, tip))) return undefined;
  const checks = await readChecks(api, head.sha);
  const onBase = await redOnBase(api, checks, base.sha);
  const failed = withState(checks, "failed").filter((check) => !onBase.includes(check));
  if (!failed.length) return undefined;
  loop.record({ type: "ci", ...verdictOn(checks, onBase, "yet"), commit: head.sha });
  return wordsForFailures(api, failed, head.sha);
}

function joined(parts: (Words | undefined)[]): Words | undefined {
  const all = parts.filter((part) => part !== undefined);
  if (!all.length) return undefined;
  return {
    text: all.map(({ text }) => text).join("\n\n"),
    title: oneLine(all.map(({ title }) => title).join("; "), 72),
    sources: all.flatMap(({ sources }) => sources),
    taken: all.flatMap(({ taken = [] }) => taken),
  };
}
