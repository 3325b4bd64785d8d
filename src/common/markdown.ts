const CLOSES =
  /(\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s{1,20})((?:[\w.-]+\/[\w.-]+)?#\d+|GH-\d+|https?:\/\/\S{1,300}?\/(?:issues|pull)\/\d+)/gi;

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

/** GitHub closes an issue that follows "fixes" and its kin, in a pull request or a commit. In brackets it stays text. */
export function closingNothing(text: string): string {
  return text.replace(CLOSES, "$1($2)");
}
