import { oneLine } from "../common/text.ts";
import { asidesOf, bare, headOf, partsOf } from "./asides.ts";
import { dependantsIn } from "./dependencies.ts";
import type { Plan } from "./story.ts";
import { labelOf } from "./story.ts";
import { ENGLISH, type Words } from "./words.ts";

// What a plan says is not to be done.

const NOT_TO_DO = `${ENGLISH.cancelled}|${ENGLISH.optional}`;
const WAITING = "waiting|blocked|paused";
const SET_APART = `${NOT_TO_DO}|non-?goals?|not in scope|what we(?:['’]re| are) not doing|${ENGLISH.later}`;
const GENERIC = `(?: (?:tasks?|work|items?|features?|enhancements?|improvements?|ideas|goals?|extras|steps|considerations|follow-?ups?|polish|for now|for later))*`;

/** As a remark on a line, and not as words of its title: "(optional)", "Deferred: …", "… - dropped". */
const remark = (words: string) =>
  new RegExp(
    String.raw`^(${words}) ?(?::| [—–-] )|[([](${words})(?: ?[)\],:;—–-]| (?:for|to|until|by|on|in|as|because|per|see)\b)| (?:[—–]|--?) (${words})(?:$| ?[.,:;(]| (?:for|to|until|by|on|because)\b)`,
    "i",
  );
const WAIVED_ITEM = remark(NOT_TO_DO);
const HALTED_ITEM = remark(`${NOT_TO_DO}|${WAITING}`);
const WAIVED_HEADING = new RegExp(String.raw`(?:^|: |\(|[—–-] )(${SET_APART})${GENERIC}(?:$| ?[:()/,&—–-]| and )`, "i");

/** In "Poll, pause when hidden (optional), and resume", the remark is on one clause of the task. */
const ON_ONE_CLAUSE = /(?<=[,，;；][^,，;；]{1,200})[(（][^()（）]{1,80}[)）](?=[,，;；])/g;

const WAIVED_STATUS = new RegExp(`^(${NOT_TO_DO}|tombstone|pinned|archived|deleted|removed|duplicate)$`, "i");

export function leftOutByStatus(status: string, words: Words): string | undefined {
  return WAIVED_STATUS.test(status) || words.is(status, "cancelled", "optional") ? status.toLowerCase() : undefined;
}

/** `isHalted` is for a box that is neither empty nor ticked, which some use for work in progress. */
export function leftOutByTitle(title: string, words: Words, isHalted = false): string | undefined {
  const whole = title.slice(0, 1000);
  const line = words.isFirstEdition ? whole : whole.replace(ON_ONE_CLAUSE, "");
  if (/^(\S{1,8} )?~~[^~]+~~($|\s*[^\s\p{L}\p{N}])/u.test(line)) return "struck out";
  const unmarked = line.replace(/[*_`]/g, "").replace(/^(T\d+|[\d.]+) (\[\w+\] )*/, "");
  const phrase = (isHalted ? HALTED_ITEM : WAIVED_ITEM).exec(unmarked)?.slice(1).find(Boolean);
  const waiver = phrase ?? asidesOf(line).find((aside) => words.is(aside, "cancelled", "optional", "later"));
  return waiver?.toLowerCase() ?? (isManual(line, words) ? FOR_A_PERSON : undefined);
}

export const FOR_A_PERSON = "for a person";

/** "Manual test: …", "… (by hand)" and "Manually verify …", but not "Manual override for the heater". */
export function isManual(title: string, words: Words): boolean {
  return (
    [...asidesOf(title), headOf(title)].some((part) => words.is(part, "manual")) ||
    words.begins(bare(title), "manualCheck")
  );
}

export function leftOutByHeading(title: string, words: Words): string | undefined {
  const isWaived =
    WAIVED_HEADING.test(title) ||
    /^~~.*~~$/.test(title) ||
    partsOf(title).some((part) => words.is(part, "cancelled", "optional", "later", "questions"));
  if (isWaived) return `under "${oneLine(title, 60)}"`;
  return isManual(title, words) ? FOR_A_PERSON : undefined;
}

/** Leaves out each open story that the file excuses, and all that depends on it. */
export function markSkipped({ stories, reading: { keptOpen = [] } }: Plan): void {
  const leftOut = stories.filter(
    ({ id, reasonToLeaveOut, passes }) => reasonToLeaveOut && !passes && !keptOpen.includes(id),
  );
  if (!leftOut.length) return;
  for (const story of leftOut) story.leftOut = story.reasonToLeaveOut;
  const dependants = dependantsIn(stories);
  for (const story of leftOut) {
    for (const next of dependants.get(story.id) ?? []) {
      if (next.leftOut || next.passes || next.parts.includes(story.id)) continue;
      next.leftOut = `depends on ${labelOf(story)}, which is left out`;
      leftOut.push(next);
    }
  }
  const gone = new Set(leftOut.map(({ id }) => id));
  for (const story of stories.filter(({ parts }) => parts.length)) {
    const parts = new Set(story.parts);
    story.dependsOn = story.dependsOn.filter((id) => !(gone.has(id) && parts.has(id)));
    story.confirmsOnly &&= story.parts.some((id) => !gone.has(id));
  }
}
