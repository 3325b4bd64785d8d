export interface Line {
  text: string;
  offset: number;
}

/** The lines of a Markdown text that are outside code fences and block quotes. */
export function* proseLines(markdown: string): Generator<Line> {
  let fence = "";
  for (const match of markdown.matchAll(/[^\r\n]+/g)) {
    const [text] = match;
    const [, ticks = "", rest = ""] = /^\s*(?:[-*+] |\d{1,3}[.)] )?(`{3,}|~{3,})(.*)/s.exec(text) ?? [];
    if (fence) {
      if (ticks.startsWith(fence) && !rest.trim()) fence = "";
    } else if (ticks && !rest.includes("`")) fence = ticks;
    else if (!/^\s*>/.test(text)) yield { text, offset: match.index };
  }
}

/** Blanks a code fence around a whole file, as pasted from a chat. Every offset stays. */
export function unfenced(text: string): string {
  const blank = (fence: string) => fence.replace(/\S/g, " ");
  return /^\s*```/.test(text) ? text.replace(/^```\w*/gm, blank) : text;
}
