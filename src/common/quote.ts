export function quoteForPosix(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}
