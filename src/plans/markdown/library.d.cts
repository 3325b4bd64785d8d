import type MarkdownIt from "markdown-it";

declare function markdownLibrary(): typeof MarkdownIt;
export = markdownLibrary;
