import { InputError } from "../../common/errors.ts";
import { LIMITS } from "../../common/limits.ts";
import { unfenced } from "../../common/markdown.ts";
import { collapse } from "../../common/text.ts";
import markdownLibrary from "./library.cjs";

export interface Line {
  text: string;
  offset: number;
  kind: "prose" | "code" | "quote" | "comment";
  /** The line goes on with the paragraph of the line before. */
  continues?: boolean;
}

/** A heading, with the lines before the next. The whole file is one of level 0. */
export interface Section {
  level: number;
  /** Without emphasis. */
  title: string;
  heading?: Line;
  lines: Line[];
  children: Section[];
}

/** With `isLenient`, what is only indented, or only fenced as a whole, is not code. */
export function outlineOf(source: string, name: string, isLenient: boolean): Section {
  const text = prepared(isLenient ? unfenced(source) : source);
  const lines: Line[] = [];
  for (const { 1: own = "", index } of text.matchAll(/([^\r\n]*)(?:\r\n?|\n|$)/g)) {
    if (lines.push({ text: own, offset: index, kind: "prose" }) > LIMITS.planLines)
      throw new InputError(`${name} has more than the limit of ${LIMITS.planLines} lines. Split it.`);
  }
  const headings = new Map<Line | undefined, { level: number; title: string }>();
  const tokens = blocksOf(text, isLenient);
  for (const [at, token] of tokens.entries()) {
    const own = token.map && token.nesting >= 0 ? () => lines.slice(...(token.map ?? [0, 0])) : () => [];
    const kind = kindOf(token, lines);
    for (const line of kind ? own() : []) if (line.kind === "prose" && kind) line.kind = kind;
    if (token.type === "paragraph_open") for (const line of own().slice(1)) line.continues = true;
    const title = tokens[at + 1]?.content ?? "";
    // A rule under some items does not make them a heading.
    if (
      token.type === "heading_open" &&
      !token.level &&
      (token.markup.startsWith("#") || !/\n|^\W{0,3}\[/.test(title))
    ) {
      headings.set(own()[0], { level: Number(token.tag.slice(1)), title: collapse(title.replace(/\*\*|__|`/g, "")) });
    }
  }
  return nest(lines, headings);
}

/** Both replacements keep every offset: no-break spaces come with pasting, and frontmatter would read as a heading. */
function prepared(text: string): string {
  const frontmatter = /^\s*---[\r\n]+[\w-]+:[\s\S]{0,5000}?[\r\n]---/;
  return text.replaceAll("\u00a0", " ").replace(frontmatter, (block) => block.replace(/[^\r\n]/g, " "));
}

function blocksOf(text: string, isLenient: boolean) {
  const Library = markdownLibrary();
  const parser = new Library("commonmark", { maxNesting: LIMITS.nesting });
  parser.core.ruler.enableOnly(["normalize", "block"]);
  parser.block.ruler.disable(isLenient ? ["reference", "code"] : ["reference"]);
  return parser.parse(text, {});
}

function kindOf(
  { type, content, map, markup }: ReturnType<typeof blocksOf>[number],
  lines: Line[],
): Line["kind"] | undefined {
  if (type === "html_block") return /^\s*<!--/.test(content) ? "comment" : undefined;
  if (type === "blockquote_open") return "quote";
  // One that is never closed is a slip, which must not hide the rest of the plan.
  if (type === "fence")
    return map && map[1] - map[0] > 1 && lines[map[1] - 1]?.text.includes(markup) ? "code" : undefined;
  return type === "code_block" ? "code" : undefined;
}

function nest(lines: Line[], headings: Map<Line | undefined, { level: number; title: string }>): Section {
  const root: Section = { level: 0, title: "", lines: [], children: [] };
  let path = [root];
  for (const line of lines) {
    const heading = headings.get(line);
    if (!heading) {
      path.at(-1)?.lines.push(line);
      continue;
    }
    const section = { ...heading, heading: line, lines: [], children: [] };
    path = path.filter(({ level }) => level < heading.level);
    path.at(-1)?.children.push(section);
    path.push(section);
  }
  return root;
}

export function sectionsIn<Each extends { children: Each[] }>(section: Each): Each[] {
  return [section, ...section.children.flatMap(sectionsIn)];
}

/** All under a heading, other headings included. */
export function linesUnder({ lines, children }: Section): Line[] {
  return [...lines, ...children.flatMap((child) => [child.heading ?? [], linesUnder(child)].flat())];
}

/** As the agent is shown them. */
export function textOfLines(lines: Line[]): string {
  const shown = lines.filter(
    ({ kind, text }) => kind !== "comment" && !(kind === "prose" && /^(-{3,}|={3,})$/.test(text)),
  );
  return shown
    .map(({ text }) => text.trimEnd())
    .join("\n")
    .replace(/\n{3,}/g, "\n\n")
    .replace(/^\n+/, "")
    .trimEnd();
}
