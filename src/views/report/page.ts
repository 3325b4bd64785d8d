import { capitalized, oneLine } from "../../common/text.ts";
import { showClock, showCost, showCount, showDuration } from "../../common/units.ts";
import type { GateResult } from "../../rules/events.ts";
import { gradeOf } from "../../rules/proof.ts";
import { type Html, html } from "./html.ts";
import type { Report, Step, StoryRow } from "./model.ts";
import { plot } from "./plot.ts";
import { STYLE } from "./style.ts";

/** One page with no script and nothing to fetch. */
export function reportPage({
  run,
  status,
  verdict,
  reason,
  evidence,
  figures,
  needs,
  next,
  stories,
  steps,
}: Report): string {
  const needsCare = gradeOf(run) === "doubted" || ["running", "paused", "cancelled"].includes(status);
  const tone = needsCare ? "warn" : status === "completed" ? "good" : "bad";
  const todo = html`<section class="needs"><h2>Needs you</h2><ul>${needs.map((need) => html`<li>${need}</li>`)}${!!next && html`<li>Type ${next}.</li>`}</ul></section>`;
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Ralph ${run.id}: ${status}</title><style>${STYLE}</style></head>
<body><main><header><p class="soft">Ralph run ${run.id} · ${new Date(run.startedAt).toDateString()}, ${showClock(run.startedAt)}</p>
<h1 class="${tone}">${verdict}</h1><p>${capitalized(reason)}</p>${evidence.map((line) => html`<p>${line}</p>`)}<p class="soft">Task: ${run.task}</p>
<ul class="figures">${figures.map((figure) => html`<li>${figure}</li>`)}</ul></header>
${(needs.length > 0 || !!next) && todo}
${stories.length > 0 && storyTable(stories)}
${plot(steps)}
<section><h2>Timeline</h2>${steps.map((step, at) => stepEntry(step, at === steps.length - 1))}</section>
</main></body></html>
`.markup;
}

function storyTable(stories: StoryRow[]): Html {
  const tones = { passed: "good", "set aside": "bad", open: "soft" };
  const rows = stories.map(
    ({ id, title, state, where }) =>
      html`<tr><td>${id}</td><td>${title}</td><td><span class="${tones[state]}">${state}</span> <code>${where}</code></td></tr>`,
  );
  return html`<section><h2>Stories</h2><table><thead><tr><th>Id</th><th>Title</th><th>Result</th></tr></thead><tbody>${rows}</tbody></table></section>`;
}

function stepEntry(step: Step, open: boolean): Html {
  const { iteration, story, words, error, gates, notes, diff } = step;
  const trouble = troubleOf(step);
  const result = trouble
    ? html`<span class="bad">✗ ${trouble}</span>`
    : gates.length > 0 && html`<span class="good">✓ gates pass</span>`;
  const facts = [
    showClock(step.at),
    step.ms && showDuration(step.ms),
    step.tokens && `${showCount(step.tokens)} tokens`,
    step.cost && showCost(step.cost),
  ];
  return html`<details${open && html` open`}><summary><b>${iteration ? `Iteration ${iteration}` : "Start"}</b>${!!story && html` <span>${story}</span>`} ${result} <span class="soft">${facts.filter(Boolean).join(" · ")}</span></summary>
${!!error && html`<p class="bad">${error}</p>`}${!!words && html`<h3>Closing words</h3><pre>${words}</pre>`}${gates.length > 0 && html`<h3>Gates</h3>${gates.map(gateEntry)}`}
${notes.length > 0 && html`<h3>Events</h3><ul>${notes.map((note) => html`<li>${note}</li>`)}</ul>`}
${diff && html`<h3>Diff</h3><pre>${diffBody(diff.text)}</pre>${diff.cut && html`<p class="soft">Cut here. For all of it: <code>ralph diff ${iteration}</code></p>`}`}</details>\n`;
}

function troubleOf({ setAside, error, gates, claimed }: Step): string | undefined {
  if (setAside) return "set aside";
  if (error) return "did not finish";
  const failed = gates.find((gate) => !gate.ok);
  return failed && (claimed ? "claim refused" : `${oneLine(failed.name, 40)} failing`);
}

function gateEntry({ ok, name, summary, detail }: GateResult): Html {
  return html`<p><span class="${ok ? "good" : "bad"}">${ok ? "✓" : "✗"}</span> <code>${name}</code> ${summary}</p>${!!detail && html`<pre>${detail}</pre>`}`;
}

/** Runs of added or removed lines are one element each. */
function diffBody(patch: string): Html[] {
  const runs =
    patch
      .replace(/^(index |--- |\+\+\+ )(?=[0-9a-f]+\.\.|"?[ab]\/|\/dev\/null).*\n/gm, "")
      .match(/(?:\+[^\n]*\n)+|(?:-[^\n]*\n)+|[^\n]*\n/g) ?? [];
  return runs.map((run) =>
    run.startsWith("+") ? html`<ins>${run}</ins>` : run.startsWith("-") ? html`<del>${run}</del>` : html`${run}`,
  );
}
