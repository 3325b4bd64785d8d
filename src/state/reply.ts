/** A reply's words, with no tags of ours. */
export function withoutPromises(words: string): string {
  return words.replace(/<promise>[^<]*<\/promise>|<\/?needs-you>/g, "").trim();
}

/** Less what it marks for a person, which is shown apart. */
export function withoutNeeds(words: string): string {
  return words.replace(/<needs-you>[\s\S]{0,2000}?<\/needs-you>\n?/g, "");
}
