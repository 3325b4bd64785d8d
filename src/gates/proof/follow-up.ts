// A follow-up's evidence is its own. But a person may have the run's earlier work changed, tests and all.

import { type Doubt, doubtKey, showDoubt } from "../../state/proof.ts";

interface Compared {
  /** Against the follow-up's own baseline, and against the run's first. */
  sinceRound: Doubt[];
  sinceStart: Doubt[];
  /** What earlier rounds were accepted with. */
  earlier: Doubt[];
  /** The files that the follow-up has changed. */
  changed: Set<string>;
}

/** Only what was there before the run is held against it. What became of an earlier round's tests is told. */
export function judgedFromStart({ sinceRound, sinceStart, earlier, changed }: Compared): {
  doubts: Doubt[];
  notes: string[];
  settled: string[];
} {
  const isIn = (doubts: Doubt[]) => (doubt: Doubt) => doubts.some((other) => doubtKey(other) === doubtKey(doubt));
  const [isOfRound, isOfStart, isEarlier] = [isIn(sinceRound), isIn(sinceStart), isIn(earlier)];
  return {
    doubts: sinceStart.filter((doubt) => isOfRound(doubt) || !isEarlier(doubt)),
    notes: sinceRound
      .filter((doubt) => !isOfStart(doubt))
      .map((doubt) => `See that you asked for this change to an earlier round's tests: ${showDoubt(doubt)}`),
    settled: earlier.filter((doubt) => changed.has(doubt.file) && !isOfStart(doubt)).map(doubtKey),
  };
}
