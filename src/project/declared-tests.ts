export interface DeclaredTest {
  name: string;
  /** From its name to the next test's. */
  body: string;
}

/** By file ending. The last group is the test's name. */
const DECLARATIONS: [RegExp, RegExp][] = [
  [
    /\.([cm]?[jt]sx?)$/,
    /(?<![\w$.])(?:t\.|Deno\.)?[xf]?(?:it|test|specify)(?:\.\w+)*(?:\([^()]{0,500}\))?\(\s*(["'`])(.{0,300}?)\1/g,
  ],
  [/\.py$/, /^[ \t]*(?:async )?def (test\w*)\(/gm],
  [/\.go$/, /^func ((?:Test|Example|Fuzz)\w*)\(/gm],
  [/\.rs$/, /^[ \t]*#\[(?:\w+::)?(?:rs)?test\b.*?\]\s*(?:#\[.*\]\s*)*(?:pub )?(?:async )?fn (\w+)/gm],
  [/\.(java|kt)$/, /^[ \t]*@(?:Parameterized|Repeated)?Test\b[^{;]{0,500}?(?:void|fun) `?([\w ]+)`?\(/gm],
  [/\.rb$/, /^[ \t]*(?:def (?=test_)|[xf]?(?:it|specify|test|scenario)[ (]+["'])([^"'\n(]+)/gm],
];

/** The tests that a source file declares. One that is commented out is not declared. */
export function testsIn(path: string, text: string): DeclaredTest[] {
  const pattern = DECLARATIONS.find(([ending]) => ending.test(path))?.[1];
  if (!pattern) return [];
  const live = text.replace(/^[ \t]*(\/\/.*|\/\*[\s\S]{0,20000}?\*\/)/gm, "");
  const found = [...live.matchAll(pattern)];
  return found.map((match, at) => ({
    name: match.at(-1) ?? "",
    body: live.slice(match.index + match[0].length, found[at + 1]?.index),
  }));
}
