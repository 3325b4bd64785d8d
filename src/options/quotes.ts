/** Each opening quote, with the marks that close it. Word processors mix straight and curly ones. */
const FAMILIES = ['"“”„‟＂', "'‘’‚＇", "«»", "「」", "『』"];

/**
 * Where the quote that opens at `start` closes: the first mark, not paired with another inside, after
 * which `mayFollow` accepts the rest. -1 when the quote encloses nothing.
 */
export function closingQuote(text: string, start: number, mayFollow: (at: number) => boolean): number {
  const family = FAMILIES.find((quotes) => quotes.includes(text[start] ?? "none"));
  if (!family) return -1;
  const spaced = (at: number) => /\s/.test(text[at] ?? " ");
  const inWord = (at: number) => family.includes("'") && /^[\p{L}\p{N}].\p{L}$/u.test(text.slice(at - 1, at + 2));
  let inner = -1;
  let fallback = -1;
  for (let at = start + 1; at < text.length; at++) {
    if (!family.includes(text.charAt(at)) || inWord(at)) continue;
    const fits = mayFollow(at + 1);
    if (inner < 0 && text[at - 1] !== "\\") {
      if (fits) return at;
      inner = at;
    } else {
      // A closing mark and then an opening one, as in: "a" and "b".
      if (inner >= 0 && !spaced(inner - 1) && spaced(inner + 1) && spaced(at - 1) && !spaced(at + 1)) return -1;
      if (fits) fallback = at;
      if (text[at - 1] !== "\\") inner = -1;
    }
  }
  return fallback;
}

export function opensQuote(char: string | undefined): boolean {
  return !!char && FAMILIES.some((family) => family.includes(char));
}

/** Takes off curly quotes, which neither a shell nor YAML removes. */
export function uncurl(value: string): string {
  return /^[“„‘«「]([^“‘]*)[”“’»」"']$/s.exec(value)?.[1] ?? value;
}
