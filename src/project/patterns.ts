// Builders of the patterns by which files and lines are known.

export const folder = (names: string): string => `(^|/)(${names})/`;
export const file = (names: string): string => `(^|/)(${names})$`;

export function anyOf(...patterns: (string | RegExp)[]): RegExp {
  return new RegExp(patterns.map((each) => (typeof each === "string" ? each : each.source)).join("|"));
}
