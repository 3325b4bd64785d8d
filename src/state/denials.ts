const DENIALS_KEPT = 20;
/** Unlike commands would begin alike, and what they share would allow a whole program. */
const CHANGE_OF_FOLDER = /^cd ("[^"]*"|'[^']*'|\S+?) *(&&|;) +/;

/** Denied commands that begin with the same two words, and all the words that they share. */
export interface Denial {
  what: string;
  count: number;
}

const wordsOf = (command: string) => command.replace(CHANGE_OF_FOLDER, "").split(" ");

export function withDenial(denials: Denial[], what: string): Denial[] {
  const words = wordsOf(what);
  const like = denials.find((each) => wordsOf(each.what).slice(0, 2).join() === words.slice(0, 2).join());
  const parts = like ? wordsOf(like.what).findIndex((word, at) => word !== words[at]) : -1;
  const shared = parts < 0 ? (like?.what ?? what) : words.slice(0, parts).join(" ");
  const others = denials.filter((each) => each !== like);
  return [...others, { what: shared, count: (like?.count ?? 0) + 1 }].slice(-DENIALS_KEPT);
}
