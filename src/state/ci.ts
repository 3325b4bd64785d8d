// What CI has said of a run's pull request. The work is completed by then, so no ending of the journal changes.

import type { Owner } from "../process/owner.ts";
import type { Ending, Event } from "./events.ts";
import type { Run } from "./run.ts";

export interface CiVerdict {
  /**
   * "none": no check appeared. "unfinished": some gave no result. "closed": the pull request is, or is merged.
   * "unknown": GitHub could not be asked, or nobody waited to the end.
   */
  state: "waiting" | "passed" | "failed" | "none" | "unfinished" | "closed" | "unknown";
  summary: string;
  commit?: string;
  /** Why the run stops short of its end. Resuming waits again. */
  ending?: Ending;
  /** The run is about to open again for it. */
  goesOn?: boolean;
  /** The process that waits, if not the run's. */
  owner?: Owner;
}

export interface Ci extends CiVerdict {
  /** Since a person last resumed the run: its follow-ups for red CI, and all the times that it opened itself again. */
  fixes: number;
  reopenings: number;
  /** The commit that the latest of those follow-ups was about. */
  failedOn?: string;
}

export const NOT_ASKED = "not asked yet";
const UNTRIED = { fixes: 0, reopenings: 0 };

export function ciAfter({ ci, settings }: Run, event: Event): Ci | undefined {
  switch (event.type) {
    case "ended":
      if (event.status !== "completed" || !settings.ci) return ci;
      return { ...UNTRIED, ...ci, state: "waiting", summary: NOT_ASKED, commit: undefined };
    case "ci": {
      const { state, summary, commit, goesOn, owner = ci?.owner } = event;
      // A cancel holds, whatever the runner goes on to hear, until another takes the wait over.
      const ending = event.owner || state === "closed" ? undefined : (event.ending ?? ci?.ending);
      // Whoever resumes a run that has given up asks for more tries.
      const isRenewed = !!event.owner && ci?.ending?.status === "blocked";
      return { ...UNTRIED, ...(isRenewed ? {} : ci), state, summary, commit, ending, goesOn, owner };
    }
    case "resumed": {
      const isFix = !!event.followUp?.sources.includes("ci");
      const earlier = event.by === "ci" && ci ? ci : UNTRIED;
      if (event.by !== "ci" && !isFix) return undefined;
      return {
        state: ci?.state === "failed" ? "failed" : "unknown",
        summary: ci?.state === "failed" ? ci.summary : "not asked about the latest work",
        commit: ci?.commit,
        fixes: earlier.fixes + Number(isFix),
        reopenings: earlier.reopenings + 1,
        failedOn: isFix ? ci?.commit : undefined,
      };
    }
    case "rolled-back":
      return undefined;
    default:
      return ci;
  }
}

/** The work is completed, and CI's verdict is still wanted. */
export function isCiOpen({ status, ci }: Run): boolean {
  return status === "completed" && (ci?.state === "waiting" || !!ci?.ending || !!ci?.goesOn);
}

export function isBlockedByCi({ status, ci }: Run): boolean {
  return status === "completed" && ci?.ending?.status === "blocked";
}
