import { showCost, showCount, showDuration } from "../../common/units.ts";
import type { Settings } from "../../options/table.ts";
import { type Climb, isKept } from "../../state/score.ts";
import { showScore } from "../../work/score/words.ts";
import type { CheckHistory } from "./checks.ts";
import { type Html, html, linkTo, prose } from "./html.ts";
import type { Entry } from "./timeline.ts";

// Labels are HTML and strokes do not scale, so that a chart keeps its shape on a phone.

/** Past this many rounds, those with one result in a row are one piece of a strip. */
const MOST_CELLS = 60;

export function stripHtml({ name, cells, standing }: CheckHistory, isDoubted: boolean): Html {
  const pieces: CheckHistory["cells"][] = [];
  for (const cell of cells) {
    const [like] = (cells.length > MOST_CELLS && pieces.at(-1)) || [];
    if (like?.ok === cell.ok && like.entry.isAside === cell.entry.isAside) pieces.at(-1)?.push(cell);
    else pieces.push([cell]);
  }
  const links = pieces.map(([first, ...rest]) => {
    if (!first) return undefined;
    const { ok, entry } = first;
    const label = `${entry.title}${rest.length ? ` to ${rest.at(-1)?.entry.iteration ?? "the end"}` : ""}: ${ok ? "passed" : "failed"}`;
    const shown = cells.length <= 16 && (entry.iteration ?? "·");
    return html`<a href="#${entry.anchor}" class="${ok ? "pass" : "fail"}${!!entry.isAside && " aside"}" style="flex-grow:${rest.length + 1}" title="${label}" aria-label="${label}">${shown}</a>`;
  });
  const tone = standing.ok === undefined ? "soft" : standing.ok ? "good" : "bad";
  const words = standing.since ? linkTo(standing.since, standing.text) : standing.text;
  return html`<div class="check"><p><code>${name}</code><span class="${tone}">${words}</span>${isDoubted && standing.ok && html`<span class="warning">but see the doubt</span>`}</p><div class="strip" style="max-width:${cells.length * 2.4}rem">${links}</div></div>`;
}

const MEASURES = [
  { key: "cost", title: "Cost", most: "cost the most", show: showCost },
  { key: "tokens", title: "Tokens", most: "used the most", show: (count: number) => `${showCount(count)} tokens` },
  { key: "ms", title: "Time", most: "took the longest", show: showDuration },
] as const;

/** A bar for each iteration, of the best measure that the agent reports, if they differ. The header has the total. */
export function costHtml(timeline: Entry[]): Html | undefined {
  const entries = timeline.filter(({ kind }) => kind === "iteration");
  const measure = MEASURES.find(({ key }) => entries.some((entry) => entry[key] > 0));
  if (!measure) return undefined;
  const { key, title, most, show } = measure;
  const top = entries.reduce((highest, entry) => (entry[key] > highest[key] ? entry : highest));
  // Times are never quite equal.
  const isLevel = (entry: Entry) => (key === "ms" ? top.ms - entry.ms < 1000 : show(entry[key]) === show(top[key]));
  const level = entries.filter(isLevel);
  if (level.length === entries.length) return undefined;
  const bars = entries.map((entry, at) => {
    const height = (entry[key] / top[key]) * 100;
    return html`<rect${isLevel(entry) && html` class="top"`} x="${at + 0.1}" y="${(100 - height).toFixed(1)}" width="0.8" height="${height.toFixed(1)}"><title>${entry.title}: ${show(entry[key])}</title></rect>`;
  });
  const who =
    level.length > 1
      ? `${level.length} iterations`
      : html`${linkTo(top, top.title)}${!!top.story && html` (${prose(top.story)})`}`;
  const chart = html`<figure style="max-width:${Math.max(12, entries.length * 3)}rem"><svg class="bars" viewBox="0 0 ${entries.length} 100" preserveAspectRatio="none" role="img" aria-label="${title} of each iteration">${bars}</svg>${axis(entries)}</figure>`;
  return html`<section><h2>${title}</h2><p>${who} ${most}: <b>${show(top[key])}</b>${level.length > 1 && " each"}.</p>${chart}</section>`;
}

/** Every attempt, and the best so far as a line. */
export function scoreHtml(
  climb: Climb,
  { target_score: target, lower_score }: Settings,
  timeline: Entry[],
): Html | undefined {
  const entries = timeline.filter(({ attempt }) => attempt);
  if (!entries.length) return undefined;
  const scores = [climb.start, target ?? [], entries.flatMap(({ attempt }) => attempt?.score ?? [])].flat();
  const [low, high] = [Math.min, Math.max].map((pick) => scores.reduce((a, b) => pick(a, b))) as [number, number];
  const worst = lower_score ? high : low;
  const x = (at: number) => ((at / entries.length) * 100).toFixed(2);
  const y = (score: number) => (high > low ? ((high - score) / (high - low)) * 100 : 50).toFixed(2);
  const steps = entries.map(({ attempt }, at) => `H${x(at + 1)}${isKept(attempt) ? `V${y(attempt?.score ?? 0)}` : ""}`);
  const dots = entries.map(({ attempt, anchor, title, outcome }, at) => {
    const kind = attempt?.score === undefined ? "none" : isKept(attempt) ? "kept" : "undone";
    const top = y(attempt?.score ?? worst);
    return html`<a class="dot ${kind}" href="#${anchor}" style="left:${x(at + 1)}%;top:${top}%" title="${title}: ${outcome.text}" aria-label="${title}: ${outcome.text}"></a>`;
  });
  const goal = target !== undefined && html`<path class="target" d="M0 ${y(target)}H100"/>`;
  const key = html`<span><i class="dot kept"></i>kept</span><span><i class="dot undone"></i>not kept</span><span><i class="dot none"></i>no score</span><span><i class="line"></i>best so far</span>${target !== undefined && html`<span><i class="line target"></i>target</span>`}`;
  return html`<figure class="score"><div class="scale"><span>${showScore(high, climb)}</span><span>${showScore(low, climb)}</span></div>
<div class="plot"><svg viewBox="0 0 100 100" preserveAspectRatio="none" role="img" aria-label="The best score so far">${goal}<path d="M0 ${y(climb.start)}${steps}"/></svg>${dots}</div>
<div class="axis"><span>start</span><span>iteration ${entries.at(-1)?.iteration}</span></div><figcaption>${key}</figcaption></figure>`;
}

function axis(entries: Entry[]): Html {
  return html`<div class="axis"><span>iteration ${entries[0]?.iteration}</span><span>${entries.at(-1)?.iteration}</span></div>`;
}
