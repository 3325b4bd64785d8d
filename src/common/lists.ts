/** The items that `others` do not account for. One that stands there twice accounts for two. */
export function withoutMatches<T>(items: readonly T[], others: readonly T[], keyOf: (item: T) => string): T[] {
  const unmatched = new Map<string, number>();
  for (const key of others.map(keyOf)) unmatched.set(key, (unmatched.get(key) ?? 0) + 1);
  const rest: T[] = [];
  for (const item of items) {
    const key = keyOf(item);
    const count = unmatched.get(key) ?? 0;
    if (count) unmatched.set(key, count - 1);
    else rest.push(item);
  }
  return rest;
}
