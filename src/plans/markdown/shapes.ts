import type { Story } from "../story.ts";
import { hasCode } from "./structure.ts";
import { isWork, type Place } from "./survey.ts";

// People write their tasks alike. Where stories differ in shape, some are likely to be something else.

type Shape =
  /** "Task 1" and "US-001", as superpowers, ralphex and snarktank's PRD skill write them. */
  | "task section"
  /** "T001" and "1.2", as spec-kit, Kiro and OpenSpec write them. */
  | "named box"
  | `section of ${string}`
  | "nameless section"
  | "box in a phase"
  | "box in a list of tasks"
  | "box"
  /** Under a heading of criteria, goals or notes. */
  | "box aside"
  | "question";

export type Shapes = Map<Shape, Story[]>;

/** Ticked boxes are often moved to a list of their own, so their place says nothing. */
const OF_ANY_LIST: Shape[] = ["box", "box in a list of tasks", "box aside", "question"];

/** The stories, by their shape. */
export function shapesIn(homes: Place[]): Shapes {
  const shapes: Shapes = new Map();
  const inherited = new Map<string, Shape>();
  const hasOpen = homes.some(({ stories }) => stories.some((story) => isWork(story) && !story.passes));
  for (const home of homes) {
    for (const story of home.stories.filter(isWork)) {
      // A parent or an index only repeats the stories that it waits for.
      if (story.confirmsOnly && !story.aliases.length) continue;
      const shape = inherited.get(story.id) ?? shapeOf(story, home);
      for (const id of story.parts) inherited.set(id, shape);
      if (story.passes && hasOpen && OF_ANY_LIST.includes(shape)) continue;
      const alike = shapes.get(shape) ?? [];
      alike.push(story);
      shapes.set(shape, alike);
    }
  }
  return shapes;
}

export function isRegular(shapes: Shapes): boolean {
  return shapes.size === 1 && !shapes.has("question") && !shapes.has("box aside");
}

export function isKnownFormat(shapes: Shapes): boolean {
  return shapes.size === 1 && (shapes.has("task section") || shapes.has("named box"));
}

function shapeOf(story: Story, { isStory, section, scope }: Place): Shape {
  if (isStory && section.task) return "task section";
  if (isStory) return section.numbering ? `section of ${section.numbering.word.toLowerCase()}` : "nameless section";
  if (hasCode(story) || /^\W*\d+\.(\d| )/.test(story.title)) return "named box";
  if (/[?？]\W*$/.test(story.title.slice(-20))) return "question";
  if (section.isCriteria || ((scope.isReference || scope.isBackground) && !scope.declaresWork)) return "box aside";
  if (!scope.declaresWork) return "box";
  return scope.isInPhase ? "box in a phase" : "box in a list of tasks";
}
