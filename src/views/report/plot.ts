import { showCost, showCount, showDuration } from "../../common/units.ts";
import { type Html, html } from "./html.ts";
import type { Step } from "./model.ts";

const MOST_BARS = 100;
const MEASURES = [
  { key: "cost", title: "Cost", show: showCost },
  { key: "tokens", title: "Tokens", show: showCount },
  { key: "ms", title: "Time", show: showDuration },
] as const;

/** Cost by iteration; tokens or time where the agent reports less. Labels are HTML, so that they keep their size on a phone. */
export function plot(all: Step[]): Html | undefined {
  const steps = all.filter((step) => step.iteration > 0);
  const measure = MEASURES.find(({ key }) => steps.some((step) => step[key] > 0));
  if (!measure) return undefined;
  const { key, title, show } = measure;
  const size = Math.ceil(steps.length / MOST_BARS);
  const bars = Array.from({ length: Math.ceil(steps.length / size) }, (_, at) => {
    const group = steps.slice(at * size, (at + 1) * size);
    const label =
      size > 1 ? `Iterations ${group[0]?.iteration}–${group.at(-1)?.iteration}` : `Iteration ${group[0]?.iteration}`;
    return { label, value: group.reduce((sum, step) => sum + step[key], 0) };
  });
  const top = Math.max(...bars.map((bar) => bar.value));
  const heading = `${title} ${size > 1 ? `per ${size} iterations` : "per iteration"}`;
  const rects = bars.map(({ label, value }, at) => {
    const height = ((value / top) * 100).toFixed(1);
    return html`<rect x="${at + 0.1}" y="${(100 - Number(height)).toFixed(1)}" width="0.8" height="${height}"><title>${label}: ${show(value)}</title></rect>`;
  });
  return html`<section><h2>${heading}</h2><figure style="max-width:${Math.max(14, bars.length * 4)}rem">
<div class="axis"><span>${show(top)}</span></div>
<svg viewBox="0 0 ${bars.length} 100" preserveAspectRatio="none" role="img" aria-label="${heading}; the highest is ${show(top)}">${rects}</svg>
<div class="axis"><span>iteration ${steps[0]?.iteration}</span><span>${steps.length > 1 && steps.at(-1)?.iteration}</span></div></figure></section>`;
}
