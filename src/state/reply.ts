export function withoutPromises(words: string): string {
  return words.replace(/<promise>[^<]*<\/promise>/g, "").trim();
}
