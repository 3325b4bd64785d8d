import { InputError } from "../common/errors.ts";
import { finishBranch, isBranchUnfinished, requirePublishable } from "../delivery/finish.ts";
import { runnerDriver } from "../drivers/terminal/run.ts";
import { changesGate, requirePerson, typedWords } from "../engine/reopen.ts";
import { requireResumable } from "../engine/resume.ts";
import { resumeAround } from "../engine/take-over.ts";
import type { Flags } from "../options/table.ts";
import { pick, SETTING_KEYS, withImplied } from "../options/table.ts";
import { isAlive } from "../process/owner.ts";
import { compareSettings } from "../rules/edits.ts";
import { canGoOn } from "../rules/endings.ts";
import { isCiOpen, NOT_ASKED } from "../state/ci.ts";
import type { Event, Resumer } from "../state/events.ts";
import { branchOf } from "../state/run.ts";
import { findRunOrStateFile } from "../store/find.ts";
import type { Loop } from "../store/loop.ts";
import { summary } from "../views/summary.ts";
import type { Action } from "./command.ts";
import { detach, isDetached } from "./detach.ts";
import { watch, withHoldoutsHidden } from "./run.ts";
import { isAgentShell, print } from "./terminal.ts";

const LOADERS = {
  news: () => import("../delivery/news.ts"),
};

export const resume: Action = async ({ dir, words: typed, flags: given }) => {
  if (given.detach && !isDetached) return detach(given);
  const flags = withHoldoutsHidden(given);
  const by = isAgentShell() ? "agent" : "person";
  let words = typedWords(typed.join(" "));
  const events: Event[] = [];
  const collect = ({ journal }: Loop) => void journal.listeners.push((event) => events.push(event));
  const show = (loop: Loop) => {
    loop.journal.listeners.length = 0;
    return watch(loop, flags, events);
  };

  const { loop: newest } = findRunOrStateFile(dir, { id: flags.run });
  if (newest) collect(newest);
  if (newest && flags.ci && newest.run.pullRequest) {
    requirePerson(by, "take the pull request's news");
    requireResumable(newest, runnerDriver(), by);
    const news = await (await LOADERS.news()).readNews(newest, words);
    if (!("closed" in news)) words = news.words;
    else if (!words) return stopAtClosed(newest, news.closed, flags);
  }
  if (newest && !words && !canGoOn(newest.run) && !changesGate(newest.settings, flags)) {
    if (flags.ci || isCiOpen(newest.run)) {
      await waitAgain(newest, flags, by);
      return show(newest);
    }
    if (isBranchUnfinished(newest) && !(newest.run.owner && isAlive(newest.run.owner))) {
      await finishBranch(newest);
      return flags.json ? 0 : print(...summary(newest, "runner"));
    }
  }
  return show(await resumeAround(dir, runnerDriver(), flags, { by, words }, collect));
};

function stopAtClosed(loop: Loop, why: string, { json }: Flags): number {
  if (canGoOn(loop.run))
    throw new InputError(`Nothing was taken, since ${why}. To go on all the same, leave out --ci.`);
  loop.record({ type: "ci", state: "closed", summary: why });
  if (!json) print(...summary(loop, "runner"));
  return 0;
}

/** The work stands, so only CI's verdict is wanted. The flags hold for any follow-up that comes of it. */
async function waitAgain(loop: Loop, flags: Flags, by: Resumer): Promise<void> {
  requirePerson(by, "open a completed run again");
  const driver = runnerDriver();
  const settings = { ...loop.settings, ...pick(withImplied(flags), SETTING_KEYS) };
  if (!loop.run.pullRequest)
    for (const notice of await requirePublishable(loop.home, loop.homeRepo, branchOf(loop.run))) loop.notice(notice);
  else if (flags.ci) loop.notice("There is no new comment, failure or conflict on the pull request.");
  await loop.locked(() => {
    requireResumable(loop, driver, by);
    const changes = compareSettings(loop.settings, settings).map((change) => change.text);
    if (changes.length) loop.record({ type: "edited", changes, settings });
    loop.record({ type: "ci", state: "waiting", summary: NOT_ASKED, owner: driver.owner });
  });
}
