// A number at the head of a title, with whatever word goes with it, in any language.

const HAN = "一二三四五六七八九";
const DIGITS = String.raw`[A-Z]?\d{1,3}(?:[.-]\d{1,3})*[a-z]?|[０-９]{1,3}|[①-⑳]|[${HAN}十]{1,3}`;
const LETTERS = String.raw`(?<!\p{L})(?:[IVX]{1,4}|[A-Z])`;
const END = String.raw`(?:(?:[\s:：．)）\]】、—–-]|\.(?!\d)|\ufe0f|\u20e3)+|$)`;
const SHAPES = [
  String.raw`第 ?(?<number>${DIGITS}) ?(?<word>\p{sc=Han}{1,3}|\p{scx=Katakana}{1,7})`,
  String.raw`(?<number>\d{1,3})(?<word>\p{sc=Hangul}{1,3})`,
  `(?<number>${DIGITS}|${LETTERS}(?=[.)]))`,
  String.raw`(?<word>\p{L}{1,16}?(?: \p{L}{1,16}?){0,2}?)[ #№_-]{0,3}(?<number>${DIGITS}|${LETTERS})`,
].map((shape) => new RegExp(`^(?<label>${shape})${END}`, "u"));

export interface Numbering {
  /** Such as "Etap" or "阶段", and empty for a bare number. */
  word: string;
  number: string;
  /** The word and the number, as they are written. */
  label: string;
  rest: string;
}

export function numberingOf(title: string): Numbering | undefined {
  for (const shape of SHAPES) {
    const found = shape.exec(title);
    const { word = "", number = "", label = "" } = found?.groups ?? {};
    if (found) return { word, number, label, rest: title.slice(found[0].length) };
  }
  return undefined;
}
