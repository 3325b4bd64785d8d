// The parts of a title that its signs set apart. They are found alike in any language.

const BRACKETED = /[([（【]([^()[\]（）【】]{1,80})[)\]）】]/g;
const BREAK = /[:：]| [—–|-]{1,2} |—+|(?:[\p{Extended_Pictographic}✓]\ufe0f?)+/u;
const LONGEST = 500;

/** What remarks on a line, and is not what it asks for: "(optional)", "Deferred: …", "… - dropped", "… ⏸️ later". */
export function asidesOf(title: string): string[] {
  const line = bare(title);
  const bracketed = [...line.matchAll(BRACKETED)].map(
    ([, inside = ""]) => inside.split(/[,，;；:：、]| [—–-] /)[0] ?? "",
  );
  const [first = "", ...others] = piecesOf(line);
  // What follows a colon is the task itself.
  const last = /[:：][^:：]*$/.test(line) && others.length === 1 ? [] : others.slice(-1);
  return [...bracketed, ...(others.length ? [first, ...last] : [])].map(withoutSigns);
}

/** Every part of a heading, where capitals also set a word apart. */
export function partsOf(title: string): string[] {
  const line = bare(title);
  const choices = piecesOf(line.replace(/^\p{L}+ \d+ /u, "")).flatMap((piece) => piece.split(" / "));
  const shouted = /\p{Ll}\S* (\p{Lu}{4,}(?: \p{Lu}+)*)$/u.exec(line)?.[1] ?? [];
  return [...asidesOf(line), ...choices.map(withoutSigns), shouted].flat();
}

/** The words that a title begins with, up to any sign. */
export function headOf(title: string): string {
  return withoutSigns(piecesOf(bare(title))[0] ?? "");
}

function piecesOf(line: string): string[] {
  return line
    .replace(BRACKETED, "")
    .split(BREAK)
    .filter((piece) => piece.trim());
}

/** Without emphasis, or the number that it begins with. */
export function bare(title: string): string {
  return title
    .slice(0, LONGEST)
    .replace(/[*_`]/g, "")
    .replace(/^(?:(?:T\d+|#?[\d.]+) (?:\[(?:P|US\d+)\] )*|[\d一二三四五六七八九十]+[、．.](?!\d))/, "")
    .trim();
}

function withoutSigns(text: string): string {
  return /[\p{L}\p{N}](?:.*[\p{L}\p{N}])?/u.exec(text)?.[0] ?? "";
}
