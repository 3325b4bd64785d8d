export type Tone = "heading" | "good" | "warning";

/** A line of ours. Its colour comes from its tone, or else from the sign that it begins with. */
export type ViewLine = string | { text: string; tone?: Tone };

export function textOf(line: ViewLine): string {
  return typeof line === "string" ? line : line.text;
}

/** For a reader with no colours. */
export function joinLines(lines: ViewLine[]): string {
  return lines.map(textOf).join("\n");
}
