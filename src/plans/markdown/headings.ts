import { boxesOn, labelOn } from "./item.ts";
import type { Section } from "./outline.ts";
import { linesUnder, sectionsIn } from "./outline.ts";

// What a heading is, by its words and by what stands under it.

const NUMBER = String.raw`[A-Z]{0,3}-?\d+(?:\.\d+)*[a-z]?`;
const NOT_WORK = "N?FR|REQ|ADR|RFC|AC|SC|SHA|UTF|ISO|CVE|GPT";
const TASK = new RegExp(
  String.raw`^(?:((?:user story|story|task|ticket|issue|iteration)[ -]?#?(${NUMBER}))|((?!(?:${NOT_WORK})-)(?:[A-Z][A-Z\d]{0,9}-)+\d+(?:\.\d+)*[a-z]?|(?:T|US)\d+(?:\.\d+)*)|(?:user story|story|task)(?=:))(?![\w-])[\s:.)\]—–-]*`,
  "i",
);
const PHASE =
  /^((?:phase|stage|step|milestone|sprint|wave|part) ?(\d+(?:\.\d+)*[a-z]?|[A-Z]|[IVX]+)|(\d+(?:\.\d+)*)(?=[.)]? ))(?![\w-])[\s:.)—–-]*/i;
const CRITERIA =
  /^(?:(?:overall|global|final|manual|automated) )?(?:(?:success|acceptance|exit|completion|done) (?:criteria|metrics)|definition of done|done when|smoke (?:checks?|tests?)|(?:completion )?(?:verification|validation)(?: checklist| gates?)?|(?:final|closing) (?:checks?|checklist|review)|(?:quality|evidence) gates?)\s*(?:$|[(:—–-])/i;
const REFERENCE =
  /\b(notes|legend|format|dependencies|execution order|examples?|strategy|log|progress|summary|risks?|timeline|history|conventions)\b/i;
const WORK = /\b(tasks?|stories|steps|to-?dos?|implementation|work items|priority|now|next)\b/i;

export interface Name {
  /** Such as "Task 1", if it has a number. */
  label?: string;
  number?: string;
  rest: string;
}

/** Less the signs and marks that people put before it. */
export function bareTitle({ title }: Pick<Section, "title">): string {
  return title.slice(0, 1000).replace(/^(\[[ xX]\]|[^\p{L}\p{N}])+/u, "");
}

export function taskName(section: Section): Name | undefined {
  const title = bareTitle(section);
  const [whole, label, number, code] = TASK.exec(title) ?? [];
  // Only capitals make a code: "Follow-up-2" is none.
  if (whole === undefined || (code && !/^[A-Z]+[\d-]/.test(code))) return undefined;
  const ownCode = number && /^[A-Z]/.test(number) ? number : code;
  return { label: ownCode ?? label, number, rest: title.slice(whole.length) };
}

export function phaseName(section: Section): Name | undefined {
  const title = bareTitle(section);
  const [whole, label, number, plain] = PHASE.exec(title) ?? [];
  return whole === undefined ? undefined : { label, number: number ?? plain, rest: title.slice(whole.length) };
}

export function isCriteria(title: string): boolean {
  return CRITERIA.test(bareTitle({ title }).replace(/^[\d.]+ /, ""));
}

/** The section speaks about the plan, so a phase or a task that it names is no work of its own. */
export function isReference(section: Section): boolean {
  return (
    section.level > 1 &&
    !taskName(section) &&
    !/^(phase|stage)/i.test(bareTitle(section)) &&
    REFERENCE.test(section.title)
  );
}

export function namesWork(section: Section): boolean {
  return WORK.test(section.title) && !isReference(section);
}

/** Whether a heading is one story, with all that is under it. `parent` is the heading above it. */
export function isStory(section: Section, parent: Section): boolean {
  const below = sectionsIn(section).slice(1);
  const boxes = boxesOn(linesUnder(section));
  if (below.some(taskName) || boxes.some(({ alias = "" }) => /^T\d/.test(alias))) return false;
  if (taskName(section)) return true;
  if (isCriteria(section.title) || hasWorkBoxes(section)) return false;
  const phase = phaseName(section);
  if (!phase) return boxes.length > 0 && section.level > 1 && hasOwnCriteria(section);
  // "1. Overview" is a chapter, unless it is in a list of tasks.
  if (phase.label === phase.number)
    return boxes.length ? hasOwnCriteria(section) : parent.level > 1 && namesWork(parent);
  return !below.some(
    (each) => /^(phase|stage)/i.test(phaseName(each)?.label ?? "") || (boxesOn(each.lines).length && phaseName(each)),
  );
}

function hasOwnCriteria({ lines, children }: Section): boolean {
  return (
    boxesOn(lines).length > 0 || children.some((child) => isCriteria(child.title) && boxesOn(linesUnder(child)).length)
  );
}

/** Boxes that are not under a heading or a label of criteria. */
function hasWorkBoxes({ lines, children }: Section): boolean {
  const criteriaAt = lines.findIndex((line) => isCriteria(labelOn(line) ?? ""));
  if (boxesOn(criteriaAt < 0 ? lines : lines.slice(0, criteriaAt)).length) return true;
  return children.some((child) => !isCriteria(child.title) && boxesOn(linesUnder(child)).length > 0);
}
