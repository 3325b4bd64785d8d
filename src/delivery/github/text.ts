import { plain } from "../../common/text.ts";

/** Somebody's text as a reader of the page sees it, with no tag left that a loop would act on. */
export function visibleText(markdown: string): string {
  // In code, a comment is shown.
  const parts = plain(markdown).split(/(^ {0,3}```[\s\S]*?^ {0,3}```|`[^`\n]+`|<!--[\s\S]*?(?:-->|(?![\s\S])))/m);
  const shown = parts.filter((part) => !part.startsWith("<!--")).join("");
  return withoutTags(shown.replace(/[\u200b\u2060\u{e0000}-\u{e007f}]/gu, "")).trim();
}

export function withoutTags(text: string): string {
  return text.replace(/<(?=\/?(promise|verdict)>)/gi, "&lt;");
}
