import { capitalized, firstFew, plain, plural } from "../common/text.ts";
import type { Mode } from "../state/events.ts";
import type { Loop } from "../store/loop.ts";
import { gateLine, withReason } from "./events.ts";
import type { ViewLine } from "./line.ts";
import type { Need } from "./needs.ts";
import { leadLine, overviewOf } from "./overview.ts";
import { phraseText } from "./phrase.ts";

/** The report has them all. */
const MOST_ASSUMPTIONS = 3;
const MOST_MARKED = 8;

/** Where a run stands, in a few lines. `reader` decides which commands are suggested. */
export function summary(loop: Loop, reader: Mode): ViewLine[] {
  const overview = overviewOf(loop, reader);
  const { id, state, tone, reason, evidence, figures, changed, gates, ci, needs, whereabouts, next } = overview;
  const lead = leadLine(overview);
  const why = lead ? `${lead}. ${capitalized(phraseText(reason))}` : phraseText(reason);
  const facts = [...evidence, figures.join(" · "), ...firstFew(gates.map(gateLine), 8), ci ?? [], changed ?? []].flat();
  const older = [
    ...needs.filter(({ kind }) => kind === "marked").slice(0, -MOST_MARKED),
    ...needs.filter(({ kind }) => kind === "assumption").slice(0, -MOST_ASSUMPTIONS),
  ];
  const doubts = needs.filter(({ kind }) => kind === "doubt");
  // The tally names the criteria.
  const others = needs.filter((need) => !older.includes(need) && need.kind !== "criterion" && need.kind !== "doubt");
  const warning = ({ phrase, answer }: Need): ViewLine => {
    const text = phraseText(phrase);
    const isSaid = doubts.length === 1 && text === `Doubt: ${why}.`;
    return { text: indented([!isSaid && text, answer].filter(Boolean).join(" ")), tone: "warning" };
  };
  return [
    {
      text: plain(`Ralph ${id} ${withReason(state, why)}`),
      tone: (state === "completed" || state === "doubted") && tone !== "bad" ? tone : "heading",
    },
    ...doubts.map(warning),
    ...facts.map(indented),
    ...others.map(warning),
    ...(older.length ? [indented(`The report has ${plural(older.length, "earlier note")} of the agent's`)] : []),
    ...whereabouts.map((phrase) => indented(phraseText(phrase))),
    indented(`Next: ${phraseText(next)}`),
  ];
}

function indented(text: string): string {
  return `  ${plain(text)}`;
}
