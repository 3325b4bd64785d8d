const DENIALS_KEPT = 20;

/** Denied commands that begin with the same two words, and all the words that they share. */
export interface Denial {
  what: string;
  count: number;
}

export function withDenial(denials: Denial[], what: string): Denial[] {
  const words = what.split(" ");
  const like = denials.find((each) => each.what.split(" ", 2).join() === words.slice(0, 2).join());
  const parts = like?.what.split(" ").findIndex((word, at) => word !== words[at]) ?? -1;
  const shared = parts < 0 ? (like?.what ?? what) : words.slice(0, parts).join(" ");
  const others = denials.filter((each) => each !== like);
  return [...others, { what: shared, count: (like?.count ?? 0) + 1 }].slice(-DENIALS_KEPT);
}
