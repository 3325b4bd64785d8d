import { languageOf } from "./languages.ts";

export interface DeclaredTest {
  name: string;
  /** Up to its name, with a decorator on the line before. */
  head: string;
  /** From its name to the next test's. */
  body: string;
}

/** The tests that a source file declares. One that is commented out is not declared. */
export function testsIn(path: string, text: string): DeclaredTest[] {
  const pattern = languageOf(path)?.declaresTest;
  if (!pattern) return [];
  const live = text.replace(/^[ \t]*(\/\/.*|\/\*[\s\S]{0,20000}?\*\/)/gm, "");
  const found = [...live.matchAll(pattern)];
  return found.map((match, at) => ({
    name: match.at(-1) ?? "",
    head:
      (/^[ \t]*@.*\n[ \t]*(?![\s\S])/m.exec(live.slice(Math.max(0, match.index - 200), match.index))?.[0] ?? "") +
      match[0],
    body: live.slice(match.index + match[0].length, found[at + 1]?.index),
  }));
}
