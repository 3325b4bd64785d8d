import { readFileSync } from "node:fs";
import { parsePlan } from "../../src/plans/file.ts";
import { withFlags } from "../../src/plans/marks.ts";
import { ROOT } from "./project.ts";

export const sampleText = (name) => readFileSync(`${ROOT}/test/fixtures/plans/${name}`, "utf8");
export const sample = (name) => parsePlan(sampleText(name), name);
export const markdown = (text, reading) => parsePlan(text, "plan.md", reading);
export const mark = (plan, stories, passes) => withFlags(plan, new Map(stories.map(({ id }) => [id, { passes }])));

/** Each story's title, and what is special about it. */
export function titles({ stories }) {
  return stories.map(({ title, leftOut, passes, isClosing }) => {
    const state = leftOut ? "left out" : passes ? "passed" : isClosing ? "check" : "";
    return state ? `${state}: ${title}` : title;
  });
}
