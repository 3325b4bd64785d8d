import { findCycle } from "./dependencies.ts";
import type { Story } from "./story.ts";

// A story that writes tests meant to fail could never pass a check by itself.

const WRITES = String.raw`\b(?:write|add|create)\b(?: \S+){0,3}`;
const NOTHING_MORE = String.raw`(?=$| ?[.,;:)!(—–-]| (?:first|initially|before|until|for now|at first|on (?:the )?(?:unfixed|old|current)|and )\b)`;
const MEANT_TO_FAIL = String.raw`\b(?:must|should|will|expected to|ensure (?:they|it)|that|which) fails?${NOTHING_MORE}`;
const IN_TITLE = new RegExp(
  [
    String.raw`${WRITES} (?:failing|red)(?: \S+){0,2} (?:tests?|specs?)\b`,
    String.raw`\btests?\b.{0,200}${MEANT_TO_FAIL}`,
    String.raw`^(?:\S+ )?(?:verify|confirm|watch|see|run)\b.{0,40}\b(?:tests?|it|they|them) fails?${NOTHING_MORE}`,
    String.raw`^(?:\S+ )?\[?(?:TDD[ -])?red\]?(?: phase)?:|\((?:TDD[ -])?red(?: phase)?\)`,
  ].join("|"),
  "i",
);
const GOES_ON = /\b(and|then) (then )?(make|implement|fix|get)\b/i;
const COMMON =
  /^(tests?|write|implement|create|failing|contract|integration|unit|with|that|from|for|the|and|src|add|us\d+|t\d+|spec)$/;

export function titleWritesFailingTests(title: string, body = ""): boolean {
  const line = title.slice(0, 500).replace(/[*_`]/g, "");
  if (GOES_ON.test(line)) return false;
  return IN_TITLE.test(line) || (new RegExp(`${WRITES} .*\\btests?\\b`, "i").test(line) && /MUST FAIL/.test(body));
}

/** Sections such as spec-kit's "Tests First (TDD)" and "Tests for User Story 1". */
export function sectionWritesFailingTests(title: string, intro: string): boolean {
  if (!/\btests?\b/i.test(title) || /\b(after|implementation\b(?!\W*$))/i.test(title.replace(/before.*/i, "")))
    return false;
  const saysSo = new RegExp(MEANT_TO_FAIL, "im").test(`${title}\n${intro.slice(0, 2000)}`.replace(/[*_]/g, ""));
  return saysSo || /\btests first\b|\bTDD\b|^tests for user story\b/i.test(title);
}

/** Puts each such story with the one that makes its tests pass. */
export function withCompanions(stories: Story[]): Story[] {
  const hosts = hostsIn(stories);
  if (!hosts.size) return stories;
  const guests = new Map<Story, Story[]>();
  for (const [guest, host] of hosts) guests.set(host, [...(guests.get(host) ?? []), guest]);
  const hostIds = new Map([...hosts].map(([guest, host]) => [guest.id, host.id]));
  const merged = stories
    .filter((story) => !hosts.has(story))
    .map((story) => {
      const companions = guests.get(story) ?? [];
      const all = [story, ...companions];
      const others = (ids: string[]) =>
        [...new Set(ids.map((id) => hostIds.get(id) ?? id))].filter((id) => id !== story.id);
      return {
        ...story,
        companions,
        aliases: [...all.flatMap(({ aliases }) => aliases), ...companions.map(({ id }) => id)],
        dependsOn: others(all.flatMap(({ dependsOn }) => dependsOn)),
        parts: others(story.parts),
      };
    });
  return findCycle(merged).length ? stories : merged;
}

function hostsIn(stories: Story[]): Map<Story, Story> {
  const hosts = new Map<Story, Story>();
  for (const [at, story] of stories.entries()) {
    if (!story.writesFailingTests || story.reasonToLeaveOut || story.verify.length || story.parts.length) continue;
    const later = stories.slice(at + 1, at + 100).filter((each) => !each.writesFailingTests && !each.reasonToLeaveOut);
    const candidates = later.filter(({ isClosing, title }) => !isClosing && !/^(\S+ )?write .*\btests?\b/i.test(title));
    const host = candidates.find(({ dependsOn, parts }) => dependsOn.includes(story.id) && !parts.includes(story.id));
    const chosen =
      host ??
      hostAmong(
        story,
        candidates.filter(({ parts }) => !parts.length),
      );
    if (chosen) hosts.set(story, chosen);
  }
  return hosts;
}

/** The next story. After a whole section of tests, the last of the next section that is about the same things. */
function hostAmong(story: Story, [next, ...rest]: Story[]): Story | undefined {
  if (!next || next.group === story.group) return next;
  const section = [next, ...rest.filter(({ group }) => group === next.group)];
  const wordsOf = ({ title }: Story) => title.toLowerCase().match(/[\p{L}\d]{3,}/gu) ?? [];
  const own = new Set(wordsOf(story).filter((word) => !COMMON.test(word)));
  const shared = section.map((each) => new Set(wordsOf(each).filter((word) => own.has(word))).size);
  return section[shared.lastIndexOf(Math.max(...shared))];
}
