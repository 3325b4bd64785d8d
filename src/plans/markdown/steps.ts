import { FOR_A_PERSON, isManual, leftOutByTitle } from "../left-out.ts";
import type { Mark } from "../story.ts";
import type { Words } from "../words.ts";
import { boxesOn, itemOn, labelOn } from "./item.ts";
import { type Line, linesUnder, type Section } from "./outline.ts";

/** The boxes within one story. */
export interface Steps {
  /** What the agent's boxes say. */
  criteria: string[];
  /** Those boxes, and a person's. */
  marks: Mark[];
  isTicked: boolean;
}

export function stepsIn(section: Section, words: Words): Steps {
  const manualLines = new Set(manualLinesIn(section, words));
  const steps: Steps = { criteria: [], marks: [], isTicked: true };
  for (const { box, line, words: step } of boxesOn(linesUnder(section))) {
    const reason = box.isOptional ? "optional" : leftOutByTitle(step, words, box.isHalted);
    if (reason && reason !== FOR_A_PERSON) continue;
    if (reason || manualLines.has(line)) {
      steps.marks.push({ ...box.mark, manualStep: step });
      continue;
    }
    steps.criteria.push(step);
    steps.marks.push(box.mark);
    steps.isTicked &&= box.isTicked;
  }
  return { ...steps, isTicked: steps.isTicked && steps.criteria.length > 0 };
}

/** The lines under a heading, a label or an item such as "Manual verification". */
function manualLinesIn({ lines, children }: Section, words: Words): Line[] {
  const manual: Line[] = [];
  let isUnderLabel = false;
  let manualIndent = Number.POSITIVE_INFINITY;
  for (const line of lines) {
    const [label, item] = [labelOn(line), itemOn(line)];
    if (label) isUnderLabel = isManual(label, words);
    if (item && item.indent <= manualIndent)
      manualIndent = isManual(item.words, words) ? item.indent : Number.POSITIVE_INFINITY;
    if (isUnderLabel || (item && item.indent > manualIndent)) manual.push(line);
  }
  const below = children.flatMap((child) =>
    isManual(child.title, words) ? linesUnder(child) : manualLinesIn(child, words),
  );
  return [...manual, ...below];
}
