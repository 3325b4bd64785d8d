import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import MarkdownIt from "markdown-it";
import { ROOT } from "../support/project.ts";

export const PAGES = [
  "README.md",
  "examples/README.md",
  ...readdirSync(join(ROOT, "docs"), { recursive: true }).map((name) => `docs/${name}`),
].filter((name) => name.endsWith(".md"));

const tokensOf = (page) => new MarkdownIt({ html: true }).parse(readFileSync(join(ROOT, page), "utf8"), {});

/** Its code blocks. An indented one has no language. */
export function blocksOf(page) {
  const blocks = tokensOf(page).filter(({ type }) => type === "fence" || type === "code_block");
  return blocks.map(({ info, content }) => ({ page, language: info, content }));
}

const inlineOf = (page) => tokensOf(page).flatMap(({ children }) => children ?? []);

export function spansOf(page) {
  return inlineOf(page).flatMap(({ type, content }) => (type === "code_inline" ? content : []));
}

export function linksOf(page) {
  const pictures = tokensOf(page).flatMap(
    ({ type, content }) => (type === "html_block" && /src="(.*?)"/.exec(content)?.[1]) || [],
  );
  return [...pictures, ...inlineOf(page).flatMap((token) => (token.type === "link_open" ? token.attrGet("href") : []))];
}

/** As GitHub makes them. */
export function anchorsOf(page) {
  const headings = tokensOf(page).filter((_token, at, all) => all[at - 1]?.type === "heading_open");
  return headings.map(({ content }) =>
    content
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}
