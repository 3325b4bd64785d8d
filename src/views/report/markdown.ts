import { fenced, firstFew, oneLine, plain } from "../../common/text.ts";
import type { Report } from "./model.ts";

/** A pull request's description, within GitHub's size limit. */
export function reportMarkdown({ run, verdict, reason, evidence, figures, needs, stories, steps }: Report): string {
  const list = (title: string, items: string[]) =>
    items.length > 0 &&
    `### ${title}\n\n${firstFew(items, 100)
      .map((item) => `- ${item}`)
      .join("\n")}`;
  const words = steps.findLast((step) => step.words)?.words;
  const parts = [
    `## ${inert(run.task)}`,
    `**${verdict}**${reason && `: ${inert(reason)}`}`,
    ...evidence.map(inert),
    figures.join(" · "),
    list("Needs a person", needs.map(inert)),
    list(
      "Stories",
      stories.map(
        ({ id, title, state, where }) =>
          `[${state === "passed" ? "x" : " "}] ${inert(`${id}: ${title}${where && ` (${where})`}`)}`,
      ),
    ),
    list(
      "Gates",
      run.gates.map(({ ok, name, summary }) => `${ok ? "✓" : "✗"} ${inert(`${name}: ${summary}`)}`),
    ),
    words && `### The agent's closing words\n\n${fenced(plain(words))}`,
  ];
  return `${parts.filter(Boolean).join("\n\n")}\n`;
}

/** Text that makes no markup, mentions nobody and closes no issue. */
function inert(text: string): string {
  return oneLine(text, 1000)
    .replace(/[\\`*_[\]|~!]/g, "\\$&")
    .replace(/&/g, "&amp;")
    .replace(/</g, "&lt;")
    .replace(/[@#]/g, "$&&#8203;");
}
