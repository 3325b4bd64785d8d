import { capitalized, clip } from "../../common/text.ts";
import { showClock, showCost, showCount, showDuration, showMoment } from "../../common/units.ts";
import type { GateResult } from "../../state/events.ts";
import { outcomeOfAttempt } from "../../work/score/words.ts";
import { shortName } from "../check-name.ts";
import { type Html, html, prose } from "./html.ts";
import { diffHtml } from "./page-diff.ts";
import type { Entry } from "./timeline.ts";

/** This many iterations in a row with one outcome are folded into one row. */
const FOLDED_FROM = 8;

export function timelineHtml(timeline: Entry[], id: string): Html {
  const began = Date.parse(timeline[0]?.at ?? "");
  const runs: Entry[][] = [];
  for (const entry of timeline) {
    const [like] = runs.at(-1) ?? [];
    const isAlike =
      like?.kind === "iteration" && entry.kind === "iteration" && like.outcome.text === entry.outcome.text;
    if (isAlike) runs.at(-1)?.push(entry);
    else runs.push([entry]);
  }
  const rows = runs.map((entries) => {
    const [first] = entries;
    const each = entries.map((entry) => entryHtml(entry, id, began));
    if (!first || entries.length < FOLDED_FROM) return each;
    const title = `Iterations ${first.iteration} to ${entries.at(-1)?.iteration}`;
    return html`<details class="row">${summaryHtml({ ...first, ...totalsOf(entries), title, story: undefined })}<div class="folded">${each}</div></details>`;
  });
  return html`<div class="rows">${rows}</div>`;
}

export function totalsOf(entries: Entry[]): Pick<Entry, "ms" | "tokens" | "cost"> {
  const sum = (key: "ms" | "tokens" | "cost") => entries.reduce((total, entry) => total + entry[key], 0);
  return { ms: sum("ms"), tokens: sum("tokens"), cost: sum("cost") };
}

export function spendOf({ ms, tokens, cost }: Pick<Entry, "ms" | "tokens" | "cost">): string[] {
  const spend = [ms >= 100 && showDuration(ms), cost ? showCost(cost) : tokens > 0 && `${showCount(tokens)} tokens`];
  return spend.filter((figure) => typeof figure === "string");
}

function entryHtml(entry: Entry, id: string, began: number): Html {
  const { kind, anchor, iteration, words, gates, notes, diff, attempt, scoreOutput } = entry;
  const listed = notes.length > 0 && html`<ul class="notes">${notes.map((note) => html`<li>${prose(note)}</li>`)}</ul>`;
  if (kind === "events")
    return html`<div class="between"><time>${showMoment(Date.parse(entry.at), began)}</time>${listed}</div>`;
  const changes = !!diff?.files.length && diffHtml(diff, `ralph diff ${iteration} --run ${id}`);
  const parts = [
    !!words && html`<blockquote dir="auto">${words}</blockquote>`,
    attempt && html`<p>${prose(capitalized(outcomeOfAttempt(attempt)))}</p>`,
    !!scoreOutput && html`<pre class="output">${scoreOutput}</pre>`,
    ...gates.map(gateHtml),
    listed,
    changes,
  ];
  const body = parts.some(Boolean) ? parts : html`<p class="soft">Nothing is known of it but that it began.</p>`;
  return html`<details class="row">${summaryHtml(entry)}<div class="body" id="${anchor}">${body}</div></details>\n`;
}

function summaryHtml(entry: Entry): Html {
  const { title, story, outcome, at } = entry;
  const facts = [...spendOf(entry), showClock(at)].join(" · ");
  return html`<summary><b>${title}</b>${!!story && html`<span class="tag">${story}</span>`}<span class="outcome ${outcome.tone}"><bdi>${outcome.text}</bdi></span><span class="facts">${facts}</span></summary>`;
}

function gateHtml({ ok, name, summary, detail }: GateResult): Html {
  const line = html`<span class="${ok ? "good" : "bad"}">${ok ? "✓" : "✗"}</span> <code>${shortName(name)}</code> ${prose(summary)}`;
  return html`<p>${line}</p>${!!detail && html`<pre class="output">${clip(detail, 3000)}</pre>`}`;
}
