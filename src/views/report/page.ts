import { capitalized, oneLine, plural } from "../../common/text.ts";
import { showMoment } from "../../common/units.ts";
import { quote } from "../../process/shell.ts";
import { branchOf, subjectOf } from "../../state/run.ts";
import { shortName } from "../check-name.ts";
import { showCriterion, showShownBy, showStatus } from "../criteria.ts";
import { onRun } from "../phrase.ts";
import type { CheckHistory } from "./checks.ts";
import { type Html, html, linkTo, phraseHtml, prose } from "./html.ts";
import { costHtml, scoreHtml, stripHtml } from "./page-charts.ts";
import { diffHtml } from "./page-diff.ts";
import { spendOf, timelineHtml, totalsOf } from "./page-timeline.ts";
import type { Report } from "./report.ts";
import type { RoundRow } from "./rounds.ts";
import type { StoryRow } from "./stories.ts";
import { STYLE } from "./style.ts";

const STATE_TONES = {
  passed: "good",
  "set aside": "bad",
  "in progress": "warning",
  unfinished: "warning",
  "rolled back": "warning",
  open: "plain",
};

/** One page with no script and nothing to fetch. */
export function reportPage(report: Report): string {
  const { id, headline, checks, stories, timeline } = report;
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${headline}: ${report.title ?? `Ralph ${id}`}</title><style>${STYLE}</style></head>
<body><main>${verdictHtml(report)}
${needsHtml(report)}
${criteriaHtml(report)}
${report.rounds.length > 0 && html`<section><h2>Rounds</h2><div class="rows">${report.rounds.map(roundHtml)}</div></section>`}
${changeHtml(report)}
${checks.length > 0 && checksHtml(checks, report.state === "doubted")}
${stories.length > 0 && html`<section><h2>Stories</h2><div class="rows">${stories.map((story) => storyHtml(story, id))}</div></section>`}
${costHtml(timeline)}
<section><h2>Timeline</h2>${timelineHtml(timeline, id)}</section>
${promptHtml(report)}
</main></body></html>
`.markup;
}

function verdictHtml(report: Report): Html {
  const { id, run, title, headline, lead, tone, reason, evidence, figures, changed, asOf, whereabouts, next } = report;
  const branch = branchOf(run);
  const [first = "", ...rest] = reason;
  const why = first ? [typeof first === "string" ? capitalized(first) : first, ...rest] : [];
  // Whoever reads this needs no command to write it.
  const steps = next.map((part) =>
    typeof part !== "string" && part.command === "ralph report" ? onRun("ralph log") : part,
  );
  return html`<header class="${tone}"><p class="eyebrow">Ralph run ${id} · ${showMoment(Date.parse(run.startedAt), 0)}${!!branch && html` · <code>${branch}</code>`}</p>
<p class="title" dir="auto">${title ?? oneLine(subjectOf(run), 140)}</p>
<h1>${headline}${!!lead && html`<span class="lead">: ${lead}</span>`}</h1>
${!!report.tally && html`<p class="reason">${prose(report.tally)}</p>`}${why.length > 0 && html`<p class="reason">${phraseHtml(why, id)}</p>`}${!!asOf && html`<p class="soft">${asOf}</p>`}
${evidence.length > 0 && html`<ul class="evidence">${evidence.map((line) => html`<li>${prose(line)}</li>`)}</ul>`}
${!!report.ci && html`<p class="reason">${prose(report.ci)}</p>`}${run.climb && scoreHtml(run.climb, run.settings, report.timeline)}
<ul class="figures">${[...figures, changed ?? []].flat().map((figure) => html`<li>${figure}</li>`)}</ul>
<footer>${whereabouts.map((phrase) => html`<p>${phraseHtml(phrase, id)}</p>`)}<p>Next: ${phraseHtml(steps, id)}</p></footer></header>`;
}

function needsHtml({ id, needs, gates, state }: Report): Html | false {
  const failing = gates.filter(({ ok }) => !ok && state !== "completed");
  const items = [
    ...failing.map(
      ({ name, summary }) => html`<li class="blocked"><p><code>${shortName(name)}</code> ${prose(summary)}</p></li>`,
    ),
    ...needs.map(
      ({ kind, phrase, answer }) =>
        html`<li class="${kind}"><p>${phraseHtml(phrase, id)}</p>${!!answer && html`<p class="answer">${prose(answer)}</p>`}</li>`,
    ),
  ];
  return items.length > 0 && html`<section><h2>Needs you</h2><ul class="needs">${items}</ul></section>`;
}

function criteriaHtml({ criteria }: Report): Html | false {
  const rows = criteria.map(
    (each) =>
      html`<tr><td>${prose(showCriterion(each))}</td><td class="outcome ${each.shownBy ? "good" : "warning"}">${showStatus(each)}</td><td>${prose(showShownBy(each))}</td></tr>`,
  );
  const head = html`<tr><th>Criterion</th><th>Review</th><th>Shown by</th></tr>`;
  return (
    rows.length > 0 &&
    html`<section><h2>Criteria</h2><table class="criteria"><thead>${head}</thead><tbody>${rows}</tbody></table></section>`
  );
}

function changeHtml({ id, change: { groups, more, lacking, caveat }, state, summary }: Report): Html {
  const blocks = groups.map(({ title, files, isWork }, at) => {
    const diff = { files, more: at === groups.length - 1 ? more : 0 };
    return html`<h3>${title}</h3>${diffHtml(diff, `ralph diff --all --run ${id}`, isWork ? 120 : 0)}`;
  });
  const title = ["running", "interrupted", "paused"].includes(state) ? "The change so far" : "The final change";
  const nothing = lacking ?? (state === "undone" ? "The rollback took every change out." : "No file has changed.");
  return html`<section><h2>${title}</h2>${!!summary && html`<blockquote dir="auto">${summary}</blockquote>`}${blocks.length ? blocks : html`<p class="soft">${nothing}</p>`}${!!caveat && html`<p class="soft">${caveat}</p>`}</section>`;
}

function checksHtml(checks: CheckHistory[], isDoubted: boolean): Html {
  const hasAside = checks.some(({ cells }) => cells.some(({ entry }) => entry.isAside));
  const key = hasAside && html`<p class="soft">Faint ones ran on work that was not kept.</p>`;
  return html`<section><h2>Checks over time</h2><div class="rows">${checks.map((check) => stripHtml(check, isDoubted))}</div>${key}</section>`;
}

function roundHtml({ id, title, asked, standing, entries, summary }: RoundRow): Html {
  const facts = [plural(entries.length, "iteration"), ...spendOf(totalsOf(entries))];
  const tone = standing === "doubted" || standing === "not done" ? "warning" : "good";
  const links = entries.map((entry, at) => html`${at > 0 && ", "}${linkTo(entry, entry.iteration ?? "")}`);
  return html`<details class="row"><summary><span class="tag">${id || "First"}</span><b><bdi>${title}</bdi></b><span class="outcome ${tone}">${standing}</span><span class="facts">${facts.join(" · ")}</span></summary>
<div class="body">${!!asked && html`<p>Asked:</p><blockquote dir="auto">${asked}</blockquote>`}<p>${entries.length ? html`${entries.length > 1 ? "Iterations" : "Iteration"} ${links}.` : "No iteration."}</p>${!!summary && html`<blockquote dir="auto">${summary}</blockquote>`}</div></details>`;
}

function storyHtml(
  { id, title, state, remark, grade, evidence, entries, summary, diff, range }: StoryRow,
  run: string,
): Html {
  const facts = entries.length ? [plural(entries.length, "iteration"), ...spendOf(totalsOf(entries))] : [];
  const standing = [state, grade, state === "open" && remark].filter(Boolean).join(": ");
  const head = html`<span class="tag">${id}</span><b><bdi>${title}</bdi></b><span class="outcome ${grade === "doubted" ? "warning" : STATE_TONES[state]}">${standing}</span><span class="facts">${facts.join(" · ")}</span>`;
  if (!entries.length) return html`<div class="row"><div class="head">${head}</div></div>`;
  const links = entries.map((entry, at) => html`${at > 0 && ", "}${linkTo(entry, entry.iteration ?? "")}`);
  const about =
    state === "passed"
      ? html`Commit <code>${remark}</code>. `
      : !!remark && state !== "open" && html`${prose(capitalized(remark))}. `;
  return html`<details class="row"><summary>${head}</summary><div class="body"><p>${about}${entries.length > 1 ? "Iterations" : "Iteration"} ${links}.</p>
${evidence.map((line) => html`<p>Evidence: ${prose(line)}</p>`)}${!!summary && html`<blockquote dir="auto">${summary}</blockquote>`}
${!!diff?.files.length && diffHtml(diff, range ? `git diff ${range.map(quote).join(" ")}` : `ralph diff --all --run ${run}`, 120)}</div></details>`;
}

function promptHtml({ task, sent }: Report): Html | false {
  const whole = html`<div class="rows"><details class="row"><summary><b>As the agent last got it</b></summary><div class="body"><blockquote dir="auto">${sent}</blockquote></div></details></div>`;
  return (
    !!(task || sent) &&
    html`<section><h2>The prompt</h2>${!!task && html`<blockquote dir="auto">${task}</blockquote>`}${!!sent && whole}</section>`
  );
}
