import { headOf } from "../asides.ts";
import { ENGLISH, type Words } from "../words.ts";
import { boxesOn, isOrder, labelOn } from "./item.ts";
import { type Numbering, numberingOf } from "./numbering.ts";
import type { Section } from "./outline.ts";
import { linesUnder, sectionsIn } from "./outline.ts";

// What a heading is, by its words and by what stands under it.

const NUMBER = String.raw`[A-Z]{0,3}-?\d+(?:\.\d+)*[a-z]?`;
const NOT_WORK = "N?FR|REQ|ADR|RFC|AC|SC|SHA|UTF|ISO|CVE|GPT";
const TASK = new RegExp(
  String.raw`^(?:((?:${ENGLISH.task})[ -]?#?(${NUMBER}))|((?!(?:${NOT_WORK})-)(?:[A-Z][A-Z\d]{0,9}-)+\d+(?:\.\d+)*[a-z]?|(?:T|US)\d+(?:\.\d+)*)|(?:user story|story|task)(?=:))(?![\w-])[\s:.)\]—–-]*`,
  "i",
);
const PHASE = new RegExp(
  String.raw`^((?:${ENGLISH.phase}) ?(\d+(?:\.\d+)*[a-z]?|[A-Z]|[IVX]+)|(\d+(?:\.\d+)*)(?=[.)]? ))(?![\w-])[\s:.)—–-]*`,
  "i",
);
const CRITERIA = new RegExp(String.raw`^${ENGLISH.criteria}\s*(?:$|[(:—–-])`, "i");
const REFERENCE = new RegExp(String.raw`\b(${ENGLISH.reference})\b`, "i");
const WORK = /\b(tasks?|stories|steps|to-?dos?|implementation|work items|priority|now|next)\b/i;

interface Name {
  /** Such as "Task 1", if it has a number. */
  label?: string;
  number?: string;
  rest: string;
}

/** What a title calls the thing that it stands for. */
export interface Names {
  task?: Name;
  /** A bare number counts as one. */
  phase?: Name;
  numbering?: Numbering;
}

/** A section, with what its title says of it. */
export interface Heading extends Section, Names {
  children: Heading[];
  isCriteria: boolean;
  /** It speaks about the plan, so a phase or a task that it names is no work of its own. */
  isReference: boolean;
  /** It says why or what for, and holds no work. */
  isBackground: boolean;
  /** A word in its title speaks of work. */
  namesWork: boolean;
  /** Its title says that it is the list of tasks, or one phase or task of that. */
  declaresWork: boolean;
}

export function interpret(section: Section, words: Words): Heading {
  const { title, level } = section;
  const names = namesOf(title, words);
  const isNamed = !!names.task || /^(phase|stage)/i.test(bareTitle(section));
  const speaksOfPlan = REFERENCE.test(title) || (!names.numbering?.word && words.has(title, "reference"));
  const head = headOf(title);
  const isList = words.is(head, "list");
  const isReference = level > 1 && !isNamed && speaksOfPlan;
  return {
    ...section,
    ...names,
    children: section.children.map((child) => interpret(child, words)),
    isCriteria: isCriteria(title, words),
    isReference,
    isBackground: level > 1 && !names.numbering?.word && !isList && isShort(head) && words.has(head, "background"),
    namesWork: !isReference && (WORK.test(title) || isList),
    declaresWork: isList || !!names.task || names.phase?.label !== names.phase?.number,
  };
}

/** One word says what "Design goals" is about, but not "Cache the context of a merge". */
function isShort(head: string): boolean {
  return head.split(" ").length <= 2 && !/\p{sc=Han}{7}/u.test(head) && !isOrder(head);
}

/** Less the signs and marks that people put before it. */
export function bareTitle({ title }: Pick<Section, "title">): string {
  return title.slice(0, 1000).replace(/^(\[[ xX]\]|[^\p{L}\p{N}])+/u, "");
}

export function namesOf(text: string, words: Words): Names {
  const title = bareTitle({ title: text });
  const numbering = numberingOf(title);
  const numberedAs = (meaning: "task" | "phase") => (words.is(numbering?.word ?? "", meaning) ? numbering : undefined);
  return {
    task: taskName(title) ?? numberedAs("task"),
    phase: phaseName(title, words) ?? numberedAs("phase"),
    numbering,
  };
}

function taskName(title: string): Name | undefined {
  const [whole, label, number, code] = TASK.exec(title) ?? [];
  // Only capitals make a code: "Follow-up-2" is none.
  if (whole === undefined || (code && !/^[A-Z]+[\d-]/.test(code))) return undefined;
  const ownCode = number && /^[A-Z]/.test(number) ? number : code;
  return { label: ownCode ?? label, number, rest: title.slice(whole.length) };
}

function phaseName(title: string, words: Words): Name | undefined {
  const [whole, label, number, plain] = PHASE.exec(title) ?? [];
  // The first edition takes "Steps" for step S.
  if (!words.isFirstEdition && /\p{L}s$/iu.test(label ?? "")) return undefined;
  return whole === undefined ? undefined : { label, number: number ?? plain, rest: title.slice(whole.length) };
}

function isCriteria(title: string, words: Words): boolean {
  // The first edition also takes "Validation-first design" for criteria.
  const joined = words.isFirstEdition ? title : title.replace(/(?<=\p{L})-(?=\p{L})/gu, "_");
  return CRITERIA.test(bareTitle({ title: joined }).replace(/^[\d.]+ /, "")) || words.is(headOf(title), "criteria");
}

/** Whether a heading is one story, with all that is under it. `parent` is the heading above it. */
export function isStory(section: Heading, parent: Heading, words: Words): boolean {
  const below = sectionsIn(section).slice(1);
  const boxes = boxesOn(linesUnder(section));
  if (below.some(({ task }) => task) || boxes.some(({ alias = "" }) => /^T\d/.test(alias))) return false;
  if (section.task) return true;
  if (section.isCriteria || hasWorkBoxes(section, words)) return false;
  const { phase } = section;
  if (!phase) return boxes.length > 0 && section.level > 1 && hasOwnCriteria(section);
  // "1. Overview" is a chapter, unless it is in a list of tasks.
  if (phase.label === phase.number)
    return boxes.length ? hasOwnCriteria(section) : parent.level > 1 && parent.namesWork;
  return !below.some(
    (each) => /^(phase|stage)/i.test(each.phase?.label ?? "") || (boxesOn(each.lines).length && each.phase),
  );
}

function hasOwnCriteria({ lines, children }: Heading): boolean {
  return boxesOn(lines).length > 0 || children.some((child) => child.isCriteria && boxesOn(linesUnder(child)).length);
}

/** Boxes that are not under a heading or a label of criteria. */
function hasWorkBoxes({ lines, children }: Heading, words: Words): boolean {
  const criteriaAt = lines.findIndex((line) => isCriteria(labelOn(line) ?? "", words));
  if (boxesOn(criteriaAt < 0 ? lines : lines.slice(0, criteriaAt)).length) return true;
  return children.some((child) => !child.isCriteria && boxesOn(linesUnder(child)).length > 0);
}
