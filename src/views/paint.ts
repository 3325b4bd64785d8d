import { createColors } from "picocolors";
import { plain } from "../common/text.ts";
import { textOf, type ViewLine } from "./line.ts";

export function paint(line: ViewLine, fancy: boolean): string {
  const colors = createColors(fancy);
  const text = plain(textOf(line));
  const tone = typeof line === "string" ? undefined : line.tone;
  if (tone) return { heading: colors.bold, good: colors.green, warning: colors.yellow }[tone](text);
  if (text.startsWith("│")) return text.replace(/^│/gm, colors.dim("│"));
  if (/^\s*✓/.test(text)) return colors.green(text);
  if (/^\s*✗/.test(text)) return colors.red(text);
  return text.startsWith("→") ? colors.dim(text) : text;
}
