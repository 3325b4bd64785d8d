import { sectionWritesFailingTests } from "../failing-tests.ts";
import { uniqueIds } from "../identity.ts";
import { FOR_A_PERSON, leftOutByHeading } from "../left-out.ts";
import type { PlanFile, Story } from "../story.ts";
import { checkCount } from "../story.ts";
import { boxStories } from "./box-stories.ts";
import { headingStory } from "./heading-story.ts";
import { bareTitle, type Heading, isStory } from "./headings.ts";
import { boxesOn } from "./item.ts";
import type { Line } from "./outline.ts";
import { linesUnder, sectionsIn, textOfLines } from "./outline.ts";

/** Among closing checks, this one word is enough. */
const MANUAL = /^\W*manual(ly)?\b/i;

/** What holds for all that is under some headings. */
interface Scope {
  parent: Heading;
  context: string[];
  reasonToLeaveOut?: string;
  isClosing?: boolean;
  isInPhase?: boolean;
  isReference?: boolean;
  isBackground?: boolean;
  declaresWork?: boolean;
}

/** A section, and what became of it. The sections within a story have no place of their own. */
export interface Place {
  section: Heading;
  above?: Place;
  scope: Scope;
  /** The section is one story. Otherwise its stories are its own boxes. */
  isStory: boolean;
  stories: Story[];
  /** Whether a story is in it or under it. */
  holdsStories: boolean;
  /** Its lines that are in no story, and stand above none. */
  loose: Line[];
  /** What every story's agent is shown of it. */
  preamble: string;
}

export interface Survey {
  root: Heading;
  /** The heading that stands over the whole file, if one does. */
  top: Heading;
  /** In file order. */
  places: Place[];
  phases: number;
}

/** What the shape of the whole file says that a section is, whatever its own words say. */
export type Verdict = "story" | "text" | "checks";

/** Goes through a file's sections, in order. */
export function survey(file: PlanFile, root: Heading, verdicts = new Map<Heading, Verdict>()): Survey {
  return new Surveyor(file, root, verdicts).survey();
}

export function storiesOf({ places }: Survey): Story[] {
  return places.flatMap(({ stories }) => stories);
}

export function isWork({ isClosing, reasonToLeaveOut }: Story): boolean {
  return !isClosing && !reasonToLeaveOut;
}

export function isMarkedParallel({ title }: Story): boolean {
  return title.includes("[P]");
}

class Surveyor {
  private readonly places: Place[] = [];
  private readonly unique = uniqueIds();
  private readonly top: Heading;
  /** Phases and tasks that have boxes, which a heading with none only speaks of. */
  private readonly withBoxes: Set<string | undefined>;
  private phase = 0;
  private count = 0;

  constructor(
    private readonly file: PlanFile,
    private readonly root: Heading,
    private readonly verdicts: Map<Heading, Verdict>,
  ) {
    const [first, second] = root.children;
    this.top = first?.level === 1 && second?.level !== 1 ? first : root;
    const boxed = sectionsIn(root).filter((section) => section.phase && boxesOn(linesUnder(section)).length);
    this.withBoxes = new Set(boxed.flatMap((section) => section.phase?.label ?? []));
  }

  survey(): Survey {
    const { root, top, places } = this;
    this.readSection(root, { parent: root, context: [] });
    return { root, top, places, phases: this.phase };
  }

  private readSection(section: Heading, outer: Scope, above?: Place): void {
    const isWhole = section === this.root || section === this.top;
    if (section.heading && !isWhole && this.isOneStory(section, outer)) {
      const stories = [this.headingStory(section, section.heading, outer)];
      this.places.push({
        section,
        above,
        scope: outer,
        isStory: true,
        stories,
        holdsStories: true,
        loose: [],
        preamble: "",
      });
      return;
    }
    const isPhase = !isWhole && !!section.phase;
    if (isPhase) this.phase++;
    const count = this.count;
    const { stories: boxes, rest, loose } = boxStories(section.lines, this.unique, this.file.words);
    const intro = textOfLines(rest);
    const isFailing = !isWhole && sectionWritesFailingTests(section.title, intro);
    const scope = isWhole ? { ...outer, parent: section } : this.scopeWithin(section, outer, intro, isFailing);
    const stories = this.placeBoxes(boxes, section, scope, isFailing);
    const place = { section, above, scope, isStory: false, stories, holdsStories: false, loose, preamble: "" };
    this.places.push(place);

    for (const child of section.children) this.readSection(child, scope, place);
    if (isPhase) this.phase++;
    place.holdsStories = this.count > count;
    if (isWhole) place.preamble = intro;
    else if (!place.holdsStories && !outer.isInPhase) place.preamble = `${section.heading?.text}\n${intro}`.trim();
  }

  private isOneStory(section: Heading, { parent, isReference }: Scope): boolean {
    const verdict = this.verdicts.get(section);
    if (verdict) return verdict === "story";
    if (!isStory(section, parent, this.file.words)) return false;
    const lines = linesUnder(section);
    if (boxesOn(lines).length) return true;
    if (isReference || section.task) return !isReference;
    // Where other phases have boxes, one that is empty has had its own taken away.
    return !this.withBoxes.has(section.phase?.label) && (!this.withBoxes.size || !!textOfLines(lines));
  }

  private headingStory(section: Heading, heading: Line, scope: Scope): Story {
    const isByNumber = this.verdicts.has(section);
    const named = isByNumber ? { ...section, phase: section.phase ?? section.numbering } : section;
    const story = headingStory(named, heading, this.file.words);
    const id = this.unique(story.id);
    const isPhase = !named.task && !!named.phase;
    if (isPhase) this.phase++;
    const reasonToLeaveOut =
      story.reasonToLeaveOut ?? (isPhase ? leftOutByHeading(bareTitle(section), this.file.words) : undefined);
    const placed = this.placed({ ...story, id, madeId: id, reasonToLeaveOut }, scope);
    if (isPhase) this.phase++;
    return placed;
  }

  private placeBoxes(stories: Story[], section: Heading, scope: Scope, isFailing: boolean): Story[] {
    const isTitled = section.heading && section !== this.root.children[0];
    // Kiro's numbered groups build on one another.
    const isGrouped = !scope.isInPhase && stories.some(({ aliases: [alias = ""] }) => /^\d+\.\d/.test(alias));
    if (stories.some(isMarkedParallel)) this.phase++;
    return stories.map((story) => {
      if (isGrouped && /^\d+$/.test(story.aliases[0] ?? "")) this.phase++;
      story.description = isTitled ? `Under the heading: ${section.title}` : "";
      story.writesFailingTests ||= isFailing && /test|spec/i.test(story.title);
      if (scope.isClosing && (MANUAL.test(story.title) || MANUAL.test(section.title)))
        story.reasonToLeaveOut ??= FOR_A_PERSON;
      return this.placed({ ...story, isClosing: scope.isClosing }, scope);
    });
  }

  private placed(story: Story, { context, reasonToLeaveOut, parent }: Scope): Story {
    checkCount(++this.count, this.file.name);
    return {
      ...story,
      context: [...context, ...story.context],
      phase: this.phase,
      group: String(parent.heading?.offset),
      reasonToLeaveOut: story.reasonToLeaveOut ?? reasonToLeaveOut,
    };
  }

  private scopeWithin(section: Heading, outer: Scope, intro: string, isFailing: boolean): Scope {
    return {
      parent: section,
      context: [...outer.context, `${section.heading?.text}\n${intro}`.trim()],
      // spec-kit calls its tests optional, and writes them only if they were asked for.
      reasonToLeaveOut:
        outer.reasonToLeaveOut ?? (isFailing ? undefined : leftOutByHeading(bareTitle(section), this.file.words)),
      isClosing:
        outer.isClosing || (outer.parent === this.top && section.isCriteria) || this.verdicts.get(section) === "checks",
      isInPhase: outer.isInPhase || !!section.phase,
      isReference: outer.isReference || section.isReference,
      isBackground: outer.isBackground || section.isBackground,
      declaresWork: outer.declaresWork || section.declaresWork,
    };
  }
}
