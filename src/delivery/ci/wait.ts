// Waiting for the checks of one commit.

import { setTimeout as sleep } from "node:timers/promises";
import { InputError } from "../../common/errors.ts";
import { milliseconds, showDuration } from "../../common/units.ts";
import { DEFAULTS } from "../../options/defaults.ts";
import type { Loop } from "../../store/loop.ts";
import { findIncoming, type Incoming } from "../catch-up.ts";
import { type Api, isRefusal } from "../github/api.ts";
import { type Pull, readPull, whyClosed } from "../github/pull.ts";
import { type Check, withState } from "./checks.ts";
import { readChecks, redOnBase } from "./read.ts";

const FIRST_PAUSE_MS = 10_000;
const LONGEST_PAUSE_MS = 60_000;
const LONGEST_AFTER_ERROR_MS = 5 * 60_000;
/** How long the first check may take to appear. */
const GRACE_MS = 2 * 60_000;

export type Heard =
  | { closed: string }
  | { incoming: Incoming }
  | { problem: string }
  | { checks: Check[]; onBase: Check[]; waited: string };

/** Ends when the checks have settled, the time is up, or the pull request has changed under them. */
export async function awaitChecks(loop: Loop, api: Api, commit: string): Promise<Heard> {
  const limit = milliseconds(loop.settings.verify_timeout) || milliseconds(DEFAULTS.verifyTimeout);
  const began = Date.now();
  const grace = Math.min(GRACE_MS, limit / 2);
  let pause = Math.min(FIRST_PAUSE_MS, limit / 60);
  let settled: string | undefined;
  let compared = "";
  for (let errors = 0; ; ) {
    const spent = Date.now() - began;
    const isLast = spent >= limit;
    try {
      const pull = await readPull(api);
      const closed = whyClosed(pull);
      if (closed) return { closed };
      // GitHub's word on the head lags behind a push, so git is asked, once for each thing that it says.
      const suspicion = suspicionOf(pull, commit);
      const incoming = suspicion && suspicion !== compared ? await findIncoming(loop) : undefined;
      if (incoming) return { incoming };
      compared = suspicion;

      const checks = await readChecks(api, commit);
      const isBusy = withState(checks, "pending").length > 0 || (!checks.length && spent < grace);
      // A quick check may be done before a slow one has appeared, so the same answer must come twice.
      const answer = isBusy ? undefined : JSON.stringify(checks);
      if (isLast || (answer && answer === settled))
        return { checks, onBase: await redOnBase(api, checks, pull.base.sha), waited: `after ${showDuration(spent)}` };
      [settled, errors] = [answer, 0];
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      if (isLast || isRefusal(error)) return { problem: error.message };
      if (!errors++) loop.notice(`Asking less often: ${error.message}`);
    }
    const wait = errors ? Math.min(pause * 2 ** errors, LONGEST_AFTER_ERROR_MS) : pause;
    await sleep(Math.min(wait, Math.max(0, began + limit - Date.now())), undefined, { signal: loop.signal });
    pause = Math.min(pause * 1.1, LONGEST_PAUSE_MS);
  }
}

function suspicionOf({ head, base, mergeable }: Pull, commit: string): string {
  return head.sha !== commit || mergeable === false ? `${head.sha} ${base.sha} ${mergeable}` : "";
}
