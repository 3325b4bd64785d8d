import { InputError } from "../common/errors.ts";
import { LIMITS } from "../common/limits.ts";
import type { Reading } from "./reading.ts";
import type { Source } from "./source.ts";
import type { Words } from "./words.ts";

/** A place in the file that says whether a story is done, and how that file spells it. */
export interface Mark {
  start: number;
  end: number;
  /** What must come before the value, while the file has no key for it. */
  prefix: string;
  on: string;
  off: string;
  /** The words of a box that only a person ticks. Its story passes without it. */
  manualStep?: string;
}

export interface Story {
  id: string;
  /** The id that its text gives it. A note that is added to its title changes that, and not `id`. */
  madeId: string;
  /** The file's own names for it, such as T001 or 1.2. */
  aliases: string[];
  title: string;
  description: string;
  acceptanceCriteria: string[];
  priority?: number;
  passes: boolean;
  notes: string;
  dependsOn: string[];
  verify: string[];
  /** A parent box or the final checks: by the plan's structure, it only confirms other stories. */
  confirmsOnly: boolean;
  /** A closing check waits for every story that is no closing check. */
  isClosing?: boolean;
  /** The stories of `dependsOn` that this one is made of. If one is left out, this one is still to be done. */
  parts: string[];
  /** Side by side, only stories of one phase are worked on. */
  phase: number;
  /** The story is never worked on beside another. */
  isAlone?: boolean;
  /** The story writes tests that are meant to fail. */
  writesFailingTests?: boolean;
  /** The heading that it is under. */
  group?: string;
  /** Why the file says not to do it. */
  reasonToLeaveOut?: string;
  /** Why it is left out. */
  leftOut?: string;
  /** As the file has it, where that says more than the description and the criteria. */
  text?: string;
  /** Fields that mean nothing to us. */
  extras: Record<string, unknown>;
  /** What stands above it, outermost first. */
  context: string[];
  /** Stories that are handed over, and marked, with it. */
  companions: Story[];
  offset: number;
  marks: Mark[];
}

export interface Plan {
  text: string;
  reading: Reading;
  /** In words. */
  kind: string;
  /** Markdown is the agent's to rewrite. */
  isMarkdown?: boolean;
  project: string;
  branchName: string;
  description: string;
  /** What the plan says of all its stories. */
  preamble: string;
  /** How it was read, and what may have been missed. */
  remarks: string[];
  /** Set when the reader may well have misread the file. */
  unsure?: Unsure;
  /** In file order, but closing checks last. */
  stories: Story[];
}

export interface Unsure {
  /** What became the stories, such as: 2 boxes under "Review". */
  taken: string;
  /** What looks like work, and is in no story. */
  notTaken: string[];
}

export interface PlanFile {
  name: string;
  /** In lower case, with its dot. */
  ending: string;
  text: string;
  reading: Reading;
  words: Words;
  /** The text as JSON or YAML, parsed once. Undefined for any other file. */
  data(): Source | undefined;
}

/** One kind of file. It returns undefined for any other. */
export type Format = (file: PlanFile) => Plan | undefined;

export function newStory(given: Pick<Story, "id" | "title" | "offset" | "marks"> & Partial<Story>): Story {
  return {
    madeId: given.id,
    aliases: [],
    description: "",
    acceptanceCriteria: [],
    passes: false,
    notes: "",
    dependsOn: [],
    verify: [],
    confirmsOnly: false,
    parts: [],
    phase: 0,
    extras: {},
    context: [],
    companions: [],
    ...given,
  };
}

export function newPlan({ text, reading }: PlanFile, given: Pick<Plan, "kind" | "stories"> & Partial<Plan>): Plan {
  return { text, reading, project: "", branchName: "", description: "", preamble: "", remarks: [], ...given };
}

/** By its id, or else by one of the file's own names for it. */
export function findStory({ stories }: Plan, name: string): Story | undefined {
  const fits = (alias: string) => alias.toLowerCase() === name.toLowerCase().replace(/\.$/, "");
  const named = stories.filter(({ aliases }) => aliases.some(fits));
  return stories.find(({ id }) => id === name) ?? named.find(({ passes }) => !passes) ?? named[0];
}

export function labelOf({ id, aliases }: Story): string {
  return /^S-[\da-f]{6}/.test(id) ? (aliases[0] ?? id) : id;
}

/** The steps of a story that a person has still to take. `text` is the plan's. */
export function openManualSteps({ marks }: Story, text: string): string[] {
  return marks.flatMap(({ manualStep, start, end, off }) =>
    manualStep && text.slice(start, end) === off ? manualStep : [],
  );
}

/** A parent, the final checks, or a closing check with no criteria of its own. */
export function mayChangeNothing({ confirmsOnly, isClosing, title, acceptanceCriteria }: Story): boolean {
  return confirmsOnly || ((!!isClosing || isClosingCheck(title)) && acceptanceCriteria.every(isClosingCheck));
}

const CHECK_WORD =
  /^(tests?|suites?|lint(er|ers|ing|s)?|typecheck\w*|types|builds?|checks?|ci|everything|verification|validation|review)$/;
const CLOSING_VERB = /^(re|rerun|run|verify|confirm|check|ensure|sure|pass(es|ing)?|green|clean(ly)?|succeeds?|final)$/;
const FILLER =
  /^(make|the|all|that|and|a|is|are|still|again|whole|full|entire|existing|unit|integration|e2e|type|works?|with|without|no|errors?|warnings?|failures?|regressions?|successfully|it|they|to|npm|pnpm|yarn|cargo|go|pytest|t?\d+)$/;

/** Whether some words ask for nothing but the checks, as "Run the whole test suite" and "All tests pass" do. */
export function isClosingCheck(text: string): boolean {
  const words = text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const isKnown = (word: string) => [CHECK_WORD, CLOSING_VERB, FILLER].some((pattern) => pattern.test(word));
  return (
    words.every(isKnown) && [CHECK_WORD, CLOSING_VERB].every((pattern) => words.some((word) => pattern.test(word)))
  );
}

export function checkCount(count: number, name: string): void {
  if (count > LIMITS.stories)
    throw new InputError(`${name} has more than the limit of ${LIMITS.stories} stories. Split it.`);
}
