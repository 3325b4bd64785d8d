import { lineAt, oneLine } from "../../common/text.ts";
import { sectionWritesFailingTests } from "../failing-tests.ts";
import { uniqueIds } from "../identity.ts";
import { leftOutByHeading } from "../left-out.ts";
import type { Format, Plan, PlanFile, Story } from "../story.ts";
import { checkCount, newPlan } from "../story.ts";
import { boxStories } from "./box-stories.ts";
import { headingStory } from "./heading-story.ts";
import { bareTitle, type Heading, interpret, isStory } from "./headings.ts";
import { boxesOn, itemOn } from "./item.ts";
import { linkStories } from "./links.ts";
import type { Line } from "./outline.ts";
import { linesUnder, outlineOf, sectionsIn, textOfLines } from "./outline.ts";

const VERBS =
  "add|build|create|implement|fix|write|update|remove|delete|refactor|rename|move|migrate|replace|set up|wire";
const AN_ORDER = new RegExp(String.raw`^[\W\d]*(${VERBS})\b`, "i");
const A_STRAY_BOX = /^[\s>]*(?:[-*+] |\d+[.)] )?(?:\[ \]|☐) ?\S|\| ?(?:\[ \]|☐) ?[|\w]|^\W*TODO:/;
const FOR_A_PERSON = /^\W*manual(ly)?\b/i;

/** What holds for all that is under some headings. */
interface Scope {
  parent: Heading;
  context: string[];
  reasonToLeaveOut?: string;
  isClosing?: boolean;
  isInPhase?: boolean;
  isReference?: boolean;
}

/** A checklist, stories under headings, or both. */
export const markdown: Format = (file) => {
  const strict = new Reader(file, interpret(outlineOf(file.text, file.name, false), file.words)).plan();
  return strict.stories.length
    ? strict
    : new Reader(file, interpret(outlineOf(file.text, file.name, true), file.words)).plan();
};

class Reader {
  private readonly stories: Story[] = [];
  private readonly unique = uniqueIds();
  private readonly preamble: string[] = [];
  private readonly strays: Line[] = [];
  /** The heading that stands over the whole file, if one does. */
  private readonly top: Heading;
  /** Phases and tasks that have boxes, which a heading with none only speaks of. */
  private readonly withBoxes: Set<string | undefined>;
  private phase = 0;
  private hasHeadingStory = false;

  constructor(
    private readonly file: PlanFile,
    private readonly root: Heading,
  ) {
    const [first, second] = root.children;
    this.top = first?.level === 1 && second?.level !== 1 ? first : root;
    const boxed = sectionsIn(root).filter((section) => boxesOn(linesUnder(section)).length);
    this.withBoxes = new Set(boxed.flatMap((section) => section.phase?.label ?? []));
  }

  plan(): Plan {
    const { file, root, stories } = this;
    this.readSection(root, { parent: root, context: [] });
    // With nothing else to do, the criteria are the work.
    if (stories.every(({ isClosing, reasonToLeaveOut, passes }) => isClosing || (reasonToLeaveOut && !passes)))
      for (const story of stories) story.isClosing = false;
    const closing = stories.filter(({ isClosing }) => isClosing);
    for (const story of closing) story.phase = this.phase + 1;
    if (stories.some(isMarkedParallel)) for (const story of stories) story.isAlone = !isMarkedParallel(story);
    linkStories(stories);

    const criteria = closing
      .filter(({ reasonToLeaveOut }) => !reasonToLeaveOut || reasonToLeaveOut === "for a person")
      .map(({ title }) => `- ${title}`);
    const whole = criteria.length ? [`When every story is done, these must hold:\n${criteria.join("\n")}`] : [];
    return newPlan(file, {
      kind: this.hasHeadingStory ? "Markdown with stories under headings" : "a checklist",
      isMarkdown: true,
      project: root.children[0]?.title ?? "",
      preamble: [...this.preamble, ...whole].filter(Boolean).join("\n\n"),
      remarks: strayWarnings(file.text, this.strays),
      stories: [...stories.filter(({ isClosing }) => !isClosing), ...closing],
    });
  }

  private readSection(section: Heading, outer: Scope): void {
    const isWhole = section === this.root || section === this.top;
    if (section.heading && !isWhole && this.isOneStory(section, outer)) {
      this.addHeadingStory(section, section.heading, outer);
      return;
    }
    const isPhase = !isWhole && !!section.phase;
    if (isPhase) this.phase++;
    const count = this.stories.length;
    const { stories, rest, loose } = boxStories(section.lines, this.unique, this.file.words);
    const intro = textOfLines(rest);
    const isFailing = !isWhole && sectionWritesFailingTests(section.title, intro);
    const scope = isWhole ? { ...outer, parent: section } : this.scopeWithin(section, outer, intro, isFailing);
    this.addBoxStories(stories, section, scope, isFailing);
    this.noteStrays(section, scope, loose, stories.length > 0);

    const place = this.preamble.push(isWhole ? intro : "") - 1;
    for (const child of section.children) this.readSection(child, scope);
    if (isPhase) this.phase++;
    if (!isWhole && this.stories.length === count && !outer.isInPhase)
      this.preamble[place] = `${section.heading?.text}\n${intro}`.trim();
  }

  private isOneStory(section: Heading, { parent, isReference }: Scope): boolean {
    if (!isStory(section, parent, this.file.words)) return false;
    const lines = linesUnder(section);
    if (boxesOn(lines).length) return true;
    if (isReference || section.task) return !isReference;
    // Where other phases have boxes, one that is empty has had its own taken away.
    return !this.withBoxes.has(section.phase?.label) && (!this.withBoxes.size || !!textOfLines(lines));
  }

  private addHeadingStory(section: Heading, heading: Line, scope: Scope): void {
    const story = headingStory(section, heading, this.file.words);
    const id = this.unique(story.id);
    const isPhase = !section.task && !!section.phase;
    if (isPhase) this.phase++;
    const reasonToLeaveOut =
      story.reasonToLeaveOut ?? (isPhase ? leftOutByHeading(bareTitle(section), this.file.words) : undefined);
    this.add({ ...story, id, madeId: id, reasonToLeaveOut }, scope);
    if (isPhase) this.phase++;
    this.hasHeadingStory = true;
  }

  private addBoxStories(stories: Story[], section: Heading, scope: Scope, isFailing: boolean): void {
    const isTitled = section.heading && section !== this.root.children[0];
    // Kiro's numbered groups build on one another.
    const isGrouped = !scope.isInPhase && stories.some(({ aliases: [alias = ""] }) => /^\d+\.\d/.test(alias));
    if (stories.some(isMarkedParallel)) this.phase++;
    for (const story of stories) {
      if (isGrouped && /^\d+$/.test(story.aliases[0] ?? "")) this.phase++;
      story.description = isTitled ? `Under the heading: ${section.title}` : "";
      story.writesFailingTests ||= isFailing && /test|spec/i.test(story.title);
      if (scope.isClosing && (FOR_A_PERSON.test(story.title) || FOR_A_PERSON.test(section.title)))
        story.reasonToLeaveOut ??= "for a person";
      this.add({ ...story, isClosing: scope.isClosing }, scope);
    }
  }

  private add(story: Story, { context, reasonToLeaveOut, parent }: Scope): void {
    const placed = {
      context: [...context, ...story.context],
      phase: this.phase,
      group: String(parent.heading?.offset),
    };
    checkCount(
      this.stories.push({ ...story, ...placed, reasonToLeaveOut: story.reasonToLeaveOut ?? reasonToLeaveOut }),
      this.file.name,
    );
  }

  private noteStrays(section: Heading, scope: Scope, loose: Line[], hasStories: boolean): void {
    if (scope.reasonToLeaveOut || scope.isReference) return;
    const isAmongWork = hasStories || scope.isInPhase || (section !== this.top && section.namesWork);
    for (const line of loose.filter(({ kind }) => kind === "prose" || kind === "quote")) {
      const item = isAmongWork ? itemOn(line) : undefined;
      if (A_STRAY_BOX.test(line.text.slice(0, 500)) || (item && AN_ORDER.test(item.words))) this.strays.push(line);
    }
  }

  private scopeWithin(section: Heading, outer: Scope, intro: string, isFailing: boolean): Scope {
    return {
      parent: section,
      context: [...outer.context, `${section.heading?.text}\n${intro}`.trim()],
      // spec-kit calls its tests optional, and writes them only if they were asked for.
      reasonToLeaveOut:
        outer.reasonToLeaveOut ?? (isFailing ? undefined : leftOutByHeading(bareTitle(section), this.file.words)),
      isClosing: outer.isClosing || (outer.parent === this.top && section.isCriteria),
      isInPhase: outer.isInPhase || !!section.phase,
      isReference: outer.isReference || section.isReference,
    };
  }
}

function isMarkedParallel({ title }: Story): boolean {
  return title.includes("[P]");
}

function strayWarnings(text: string, strays: Line[]): string[] {
  const warnings = strays
    .slice(0, 5)
    .map(
      (line) =>
        `Warning: line ${lineAt(text, line.offset)} looks like work, and is in no story: ${oneLine(line.text, 80)}`,
    );
  return strays.length > 5 ? [...warnings, `Warning: so do ${strays.length - 5} more lines.`] : warnings;
}
