/** A reply's words, with no tags of ours. */
export function withoutPromises(words: string): string {
  return words.replace(/<(promise|withdraw)>[^<]*<\/\1>|<\/?needs-you>/g, "").trim();
}

/** Less what it marks for a person, which is shown apart. */
export function withoutNeeds(words: string): string {
  return words.replace(/<needs-you>[\s\S]{0,2000}?<\/needs-you>\n?/g, "");
}

/** An iteration's closing words, and the files that it left. */
export interface Said {
  words: string;
  tree?: string;
}

/**
 * What the agent says that it did. `doubted` is an earlier claim that raised a doubt: what came after it is only an
 * answer, which is shown with the doubt, unless files changed too.
 */
export function summaryFrom(latest: Said, doubted?: Said): string {
  const [first, last] = [doubted, latest].map((said) => withoutPromises(withoutNeeds(said?.words ?? "")));
  if (!first || first === last) return last ?? "";
  const hasChanged = !latest.tree || latest.tree !== doubted?.tree;
  return hasChanged && last ? `In a claim that raised a doubt: ${first}\n\nAfter more work: ${last}` : first;
}
