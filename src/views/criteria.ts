// The task's criteria and the reviewer's rulings, in the words of every view.

import { codeSpan, firstFew, oneLine, plural } from "../common/text.ts";
import type { Doubt } from "../state/proof.ts";
import type { Criterion, Reviewed } from "../state/review.ts";
import { reviewedIn, rulingOn } from "../state/review.ts";
import type { Run } from "../state/run.ts";
import type { Loop } from "../store/loop.ts";
import { shortName } from "./check-name.ts";

const NOT_ONE_BY_ONE = "not checked one by one";

export function reviewOf(loop: Loop): Reviewed {
  return reviewedIn(loop.run.hasCriteria ? loop.events() : []);
}

/** The doubts that no reviewer has found to be asked for. */
export function openDoubts({ proof }: Pick<Run, "proof">, reviewed: Reviewed): Doubt[] {
  return proof?.doubts.filter((doubt) => !rulingOn(doubt, reviewed)?.askedFor) ?? [];
}

/** What no test shows comes first. */
export function inOrder({ criteria }: Reviewed): Criterion[] {
  const rank = ({ status, shownBy }: Criterion) => (shownBy ? 2 : status === "met" ? 1 : 0);
  return criteria.toSorted((a, b) => rank(a) - rank(b));
}

/** Such as "11 of 12 criteria shown by tests; check by hand: …". */
export function tallyOf(reviewed: Reviewed): string | undefined {
  const { criteria } = reviewed;
  if (criteria.every(({ status }) => status === "unreviewed")) return undefined;
  const byHand = inOrder(reviewed).flatMap(({ shownBy, text }) =>
    shownBy ? [] : oneLine(text, 100).replace(/\.$/, ""),
  );
  const shown = `${criteria.length - byHand.length} of ${plural(criteria.length, "criterion", "criteria")} shown by tests`;
  return byHand.length ? `${shown}; check by hand: ${firstFew(byHand, 3).join("; ")}` : shown;
}

/** For a run whose criteria nobody has gone through. */
export function unreviewedLine({ settings }: Run, reviewed: Reviewed): string[] {
  const { length } = reviewed.criteria;
  if (!length || tallyOf(reviewed)) return [];
  const why = settings.reviewer ? "The reviewer gave only a verdict" : "To have that, add --reviewer claude";
  return [`${plural(length, "criterion was", "criteria were")} ${NOT_ONE_BY_ONE}. ${why}`];
}

export function showStatus({ status, shownBy }: Criterion): string {
  if (status === "met" && !shownBy) return "said to be met; check by hand";
  return { met: "met", "not met": "not met", "cannot tell": "check by hand", unreviewed: NOT_ONE_BY_ONE }[status];
}

export function showShownBy({ status, shownBy, unknownName, failedOnOldCode }: Criterion): string {
  if (unknownName)
    return `none: the reviewer named ${codeSpan(unknownName)}, which is no check and no test that passed`;
  if (!shownBy) return status === "met" ? "none: the reviewer's word" : "none";
  if (failedOnOldCode === undefined) return codeSpan(shortName(shownBy));
  return `${codeSpan(shortName(shownBy))}, which ${failedOnOldCode ? "failed on the old code" : "passed on the old code too"}`;
}

export function showCriterion({ story, text }: Criterion): string {
  return story ? `${oneLine(story)}: ${text}` : text;
}
