import { InputError } from "../../common/errors.ts";
import { LIMITS } from "../../common/limits.ts";
import { digest, lineAt, oneLine, type Splice, splice } from "../../common/text.ts";

/** Where a story's flag stands in the file, and how that file spells it. */
export interface Flag {
  start: number;
  end: number;
  /** What must come before the value, while the file has no key for it. */
  prefix: string;
  on: string;
  off: string;
}

export interface Story {
  id: string;
  title: string;
  description: string;
  acceptanceCriteria: string[];
  priority?: number;
  passes: boolean;
  notes: string;
  dependsOn: string[];
  verify: string[];
  /** A parent box or a closing check: it only confirms other stories, and may rightly change nothing. */
  confirmsOnly: boolean;
  flag: Flag;
}

export interface Plan {
  text: string;
  /** A Markdown checklist, which is the agent's to rewrite. */
  checklist: boolean;
  project: string;
  branchName: string;
  description: string;
  /** In file order. */
  stories: Story[];
}

/** For stories with no id. Made from the title, it survives reordering. */
export function idMaker(): (title: string) => string {
  const counts = new Map<string, number>();
  return (title) => {
    const id = `S-${digest(title).slice(0, 6)}`;
    const count = (counts.get(id) ?? 0) + 1;
    counts.set(id, count);
    return count > 1 ? `${id}-${count}` : id;
  };
}

/** By its title, such as "Run the whole test suite" or "All tests pass". */
export function isClosingCheck(title: string): boolean {
  const runs =
    /^(re-?)?(run|verify|confirm|check|ensure|make sure)\b.*\b(tests?|suite|lint\w*|type-?check\w*|build|checks|CI|everything)\b/i;
  const states =
    /^(all |the |final )*(tests?|suite|lint\w*|type-?check\w*|build|checks|CI)\b.*\b(pass(es|ing)?|green|clean|succeeds)\W*$/i;
  const named = /^final (checks?|verification|validation|review)\b/i;
  return [runs, states, named].some((pattern) => pattern.test(title.slice(0, 200)));
}

/** Open stories whose dependencies have passed, most urgent first. */
export function readyStories({ stories }: Plan): Story[] {
  const passed = new Set(stories.filter((story) => story.passes).map((story) => story.id));
  const rank = (story: Story) => story.priority ?? Number.MAX_SAFE_INTEGER;
  return stories
    .filter((story) => !story.passes && story.dependsOn.every((id) => passed.has(id)))
    .sort((a, b) => rank(a) - rank(b));
}

/** The plan with some flags replaced, and no other character changed. Nothing is parsed again. */
export function withFlags(plan: Plan, changes: Map<string, { passes: boolean; text?: string }>): Plan {
  const edits: Splice[] = [];
  let shift = 0;
  const stories = plan.stories.map((story) => {
    const { flag } = story;
    const change = changes.get(story.id);
    if (!change)
      return shift ? { ...story, flag: { ...flag, start: flag.start + shift, end: flag.end + shift } } : story;
    const value = change.text ?? (change.passes ? flag.on : flag.off);
    const start = flag.start + shift + flag.prefix.length;
    edits.push({ start: flag.start, end: flag.end, text: flag.prefix + value });
    shift = start + value.length - flag.end;
    return { ...story, passes: change.passes, flag: { ...flag, start, end: start + value.length, prefix: "" } };
  });
  return { ...plan, stories, text: splice(plan.text, edits) };
}

/** Refuses duplicate ids, unknown dependencies and cycles. `offsets` are the stories' places in the text. */
export function checkStories({ stories, text }: Plan, name: string, offsets: number[]): void {
  const line = (at: number) => lineAt(text, offsets[at] ?? 0);
  const fault = (at: number, problem: string) => new InputError(`${name}, line ${line(at)}: ${oneLine(problem, 500)}`);
  const places = new Map<string, number>();
  for (const [at, { id }] of stories.entries()) {
    const first = places.get(id);
    if (first !== undefined)
      throw fault(at, `duplicate id ${id}, already used on line ${line(first)}. Give each story its own id.`);
    places.set(id, at);
  }
  const dependants = stories.map((): number[] => []);
  for (const [at, { id, dependsOn }] of stories.entries()) {
    for (const other of dependsOn) {
      const list = dependants[places.get(other) ?? -1];
      if (!list) throw fault(at, `${id} depends on ${other}, which is unknown. Correct the id, or add that story.`);
      list.push(at);
    }
  }
  // Peel off what can be finished; whatever remains leads into a cycle.
  const waiting = stories.map((story) => story.dependsOn.length);
  const free = [...waiting.keys()].filter((at) => !waiting[at]);
  for (const at of free) {
    for (const next of dependants[at] ?? []) {
      waiting[next] = (waiting[next] ?? 0) - 1;
      if (!waiting[next]) free.push(next);
    }
  }
  const path = new Set<number>();
  let at = waiting.findIndex(Boolean);
  while (at >= 0 && !path.has(at)) {
    path.add(at);
    at = stories[at]?.dependsOn.map((id) => places.get(id) ?? -1).find((other) => waiting[other]) ?? -1;
  }
  if (at < 0) return;
  const cycle = [...[...path].slice([...path].indexOf(at)).slice(0, 10), at].map((index) => stories[index]?.id);
  throw fault(at, `the dependencies form a cycle: ${cycle.join(" → ")}. Remove one of them.`);
}

export function checkCount(count: number, name: string): void {
  if (count > LIMITS.stories)
    throw new InputError(`${name} has more than the limit of ${LIMITS.stories} stories. Split it.`);
}
