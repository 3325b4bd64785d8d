import type { Story } from "../story.ts";

const NAMES =
  /\b(?:depends? on|dependencies|depends|blocked by|requires)\b[*_: ]{1,6}((?:[^\n.;()]|\.(?=\d)){1,200})/gi;
const NAME = /(?:(?:task|story|phase|step) )?#?[A-Z-]*\d[\w.]*(?:(?:-|–|\.\.| to | through )T\d+)?/gi;

/** Takes in "depends on T001" and its like. A name that is no story's is only text. */
export function linkStories(stories: Story[]): void {
  const byAlias = new Map<string, Story>();
  // A name means the nearest story before it that has it, or else the first after.
  const learn = (story: Story) => {
    for (const alias of story.aliases) byAlias.set(alias.toLowerCase(), story);
  };
  stories.toReversed().forEach(learn);
  const parents = new Map(stories.flatMap((story) => story.parts.map((id) => [id, story])));
  const isWithin = (story: Story | undefined, other: Story): boolean =>
    !!story && (story === other || isWithin(parents.get(story.id), other));
  for (const story of stories) {
    learn(story);
    const named = namesIn(`${story.title}\n${story.text}`).flatMap((name) => byAlias.get(name.toLowerCase()) ?? []);
    const ids = named.filter((other) => !isWithin(story, other)).map(({ id }) => id);
    story.dependsOn = [...new Set([...story.dependsOn, ...ids])];
  }
}

function namesIn(text: string): string[] {
  return [...text.matchAll(NAMES)].flatMap(([whole, list = ""]) => {
    // "Requires 2 servers" names no story, and nor does "None, but blocks T005".
    if (!/^\W*((tasks?|stor(y|ies)|phases?|steps?) )?#?[A-Z-]*\d/i.test(list)) return [];
    const names = list.split(/\b(?:blocks|but|before)\b/i)[0]?.match(NAME) ?? [];
    return names.filter((name) => !/^requires/i.test(whole) || /[a-z]/i.test(name)).flatMap(spelledOut);
  });
}

/** T004-T007 is four names. */
function spelledOut(name: string): string[] {
  const [, first, last] = /^T(\d{1,5})\D+(\d{1,5})$/i.exec(name) ?? [];
  if (!first || !last) return [name.replace("#", "")];
  const length = Math.min(200, Number(last) - Number(first) + 1);
  return Array.from({ length }, (_, at) => `T${String(Number(first) + at).padStart(first.length, "0")}`);
}
