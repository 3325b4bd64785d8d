import { type Source, yamlSource } from "./source.ts";

const FRONTMATTER = /^(\s*---[ \t]*[\r\n][\s\S]*?[\r\n])---[ \t]*(?=[\r\n]|$)/;

/** The YAML at the head of a Markdown file, with the file's own offsets, if it has a line that fits `key`. */
export function frontmatterWith(key: RegExp, text: string): { source: Source; body: string } | undefined {
  const [whole = "", yaml = ""] = FRONTMATTER.exec(text) ?? [];
  if (!key.test(yaml)) return undefined;
  // Backlog.md's own files have "assignee: @name", which YAML forbids.
  const source = yamlSource(yaml.replace(/(?<=^(?:assignee|reporter): \[?|^ *- )@/gm, "_"));
  return { source, body: text.slice(whole.length).trim() };
}
