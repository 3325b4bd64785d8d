import { Html } from "./html.ts";

export const STYLE = new Html(`
:root { color-scheme: light dark; --page: #f6f6f3; --card: #fff; --text: #1c2024; --soft: #5b636c; --line: #dfe1e2;
  --panel: #f1f2f1; --good: #17703a; --bad: #b8271d; --warning: #8a5700; --accent: #2f62b8; --bar: #a9bfe3;
  --add: #e2f6e7; --del: #fde8e6; --pass: #2f9a57; --fail: #d5463b; --mono: ui-monospace, "SF Mono", Menlo, Consolas, monospace }
@media (prefers-color-scheme: dark) { :root { --page: #111417; --card: #191d21; --text: #e6e9eb; --soft: #9da6af; --line: #2f353b;
  --panel: #22272c; --good: #66d18b; --bad: #ff918a; --warning: #efbb5a; --accent: #86b0f5; --bar: #3a5078;
  --add: #15301e; --del: #3d1d1c; --pass: #27854a; --fail: #c4453c } }
* { box-sizing: border-box }
body { margin: 0; background: var(--page); color: var(--text); font: 1rem/1.5 system-ui, sans-serif; overflow-wrap: anywhere }
main { max-width: 60rem; margin: 0 auto; padding: clamp(.75rem, 4vw, 2.5rem) clamp(.75rem, 3vw, 1.5rem) 4rem }
h2 { margin: 2.5rem 0 .75rem; font-size: 1.2rem; letter-spacing: -.01em }
h3 { margin: 1.1rem 0 .4rem; font-size: .85rem; font-weight: 600; color: var(--soft) }
p, ul, figure { margin: .4rem 0 }
ul { padding: 0; list-style: none }
a { color: var(--accent); text-underline-offset: .15em }
code, pre, .path, .counts { font: .85em/1.55 var(--mono) }
code { padding: .1em .35em; border-radius: .3em; background: var(--panel); box-decoration-break: clone }
.command { user-select: all; border: 1px solid var(--line) }
.soft, .facts, .axis, .eyebrow, figcaption { color: var(--soft); font-size: .85rem }
.good, .bad, .warning { color: var(--tone) } .plain { color: var(--soft) }
.good { --tone: var(--good) } .bad { --tone: var(--bad) } .warning { --tone: var(--warning) }
:focus-visible { outline: 2px solid var(--accent); outline-offset: -2px }

header, .rows, .files, .needs { border: 1px solid var(--line); border-radius: .6rem; background: var(--card); overflow: hidden }
main > header[class] { padding: 1.25rem clamp(1rem, 3vw, 1.75rem) 0; color: var(--text); border-top: 4px solid var(--tone) }
.eyebrow { margin: 0 }
.title { margin: .1rem 0 .9rem; font-size: 1.15rem; font-weight: 600 }
h1 { margin: 0; color: var(--tone); font-size: clamp(1.55rem, 5vw, 2.2rem); line-height: 1.15; letter-spacing: -.02em }
.lead { font-weight: 400 }
.reason { font-size: 1.05rem }
.evidence li { margin: .35rem 0; padding-left: .75rem; border-left: 2px solid var(--tone) }
.figures { display: flex; flex-wrap: wrap; gap: .4rem; margin: 1.1rem 0 }
.figures li { padding: .15rem .7rem; border-radius: 1rem; background: var(--panel); font-size: .9rem; font-variant-numeric: tabular-nums }
header footer { padding: .6rem 0 .8rem; border-top: 1px solid var(--line); color: var(--soft); font-size: .9rem; line-height: 1.9 }
header footer code { color: var(--text) }

.needs li { padding: .35rem 1rem; border-left: 4px solid var(--line) }
.needs li + li, .rows > * + *, .folded > *, .file + .file { border-top: 1px solid var(--line) }
.needs :is(.doubt, .marked) { border-left-color: var(--warning) } .needs .blocked { border-left-color: var(--bad) }
.needs .assumption { border-left-color: var(--accent) }
.answer { color: var(--soft) }
.criteria { width: 100%; border-collapse: collapse; table-layout: fixed; overflow-wrap: anywhere }
.criteria th { text-align: start; color: var(--soft); font-weight: 400 } .criteria th:nth-child(2) { width: 20% }
.criteria :is(th, td) { padding: .4rem .6rem .4rem 0; border-bottom: 1px solid var(--line); vertical-align: top; white-space: normal }

summary, .head { display: flex; flex-wrap: wrap; align-items: baseline; gap: .1rem .6rem; position: relative; padding: .55rem .9rem .55rem 2rem }
summary { cursor: pointer } summary:hover { background: var(--panel) } summary::-webkit-details-marker { display: none }
summary::before { content: ""; position: absolute; left: .85rem; top: 1.1rem; width: .4rem; height: .4rem; border: solid var(--soft);
  border-width: 0 1.5px 1.5px 0; rotate: -45deg }
[open] > summary::before { rotate: 45deg }
summary b, .head b { font-weight: 600 }
.facts, .counts { margin-left: auto; font-variant-numeric: tabular-nums }
.tag { padding: 0 .45em; border: 1px solid var(--line); border-radius: .35em; color: var(--soft); font: .78rem/1.5 var(--mono) }
.body { padding: 0 .9rem .8rem clamp(.9rem, 3vw, 2rem); scroll-margin-top: 5rem }
.row:has(> .body:target) > summary { background: var(--panel) }
.body .files { margin-top: .6rem }
.folded { padding-left: .75rem }
.between { display: flex; gap: .8rem; padding: .4rem .9rem .4rem 2rem; color: var(--soft); font-size: .85rem }
.between time { flex: none; font-variant-numeric: tabular-nums } .between ul { margin: 0 }
.notes { color: var(--soft); font-size: .85rem }
blockquote { margin: .5rem 0; padding: .1rem .9rem; border-inline-start: 2px solid var(--line); white-space: pre-wrap; unicode-bidi: plaintext }
.output { max-height: 18rem; margin: .3rem 0; padding: .6rem; overflow: auto; border-radius: .4rem; background: var(--panel); white-space: pre-wrap }

.file summary { flex-wrap: nowrap; padding-block: .6rem } .counts { flex: none }
.diff { margin: 0; border-top: 1px solid var(--line); white-space: pre-wrap; tab-size: 4 }
.diff > * { display: block; position: relative; padding: 0 .5rem 0 3.4em; text-decoration: none }
.diff > ::before { content: attr(data-line); position: absolute; left: 0; width: 2.8em; color: var(--soft); text-align: right; white-space: nowrap }
.diff ins { background: var(--add) } .diff del { background: var(--del) }
.hunk, .cut { background: var(--panel); color: var(--soft) }
.cut { margin: 0; padding: .4rem .9rem; font-size: .85rem }

.check { padding: .5rem .9rem .9rem }
.check p { display: flex; flex-wrap: wrap; gap: .2rem .8rem; align-items: baseline }
.check p a { color: inherit }
.strip { display: flex; gap: 2px; height: 1.5rem }
.strip a { flex-basis: 0; min-width: 1px; overflow: hidden; border-radius: 3px; color: #fff; font-size: .75rem; line-height: 1.5rem;
  text-align: center; text-decoration: none }
.pass { background: var(--pass) }
.fail { background: var(--fail) repeating-linear-gradient(135deg, #0000 0 4px, #0002 4px 8px) }
.strip .aside { opacity: .4 } .strip a:hover { filter: brightness(1.15) }

.axis { display: flex; justify-content: space-between }
.bars { display: block; width: 100%; height: 6rem; margin-top: .8rem; fill: var(--bar); border-bottom: 1px solid var(--soft) }
.bars .top { fill: var(--accent); stroke: var(--accent); stroke-width: 2px; vector-effect: non-scaling-stroke }
.score { display: grid; grid-template-columns: auto 1fr; gap: .6rem .9rem; margin: 1.6rem .4rem 0 0 }
.scale { display: flex; flex-direction: column; justify-content: space-between; margin: -.65rem 0; color: var(--soft); font-size: .85rem; text-align: right }
.plot { position: relative; height: 11rem; border-block: 1px solid var(--line) }
.plot svg { display: block; width: 100%; height: 100%; overflow: visible }
.plot path { fill: none; stroke: var(--accent); stroke-width: 2px; vector-effect: non-scaling-stroke }
.plot .target { stroke: var(--good); stroke-width: 1.5px; stroke-dasharray: 4 4 }
.score .axis, figcaption { grid-column: 2 }
figcaption { display: flex; flex-wrap: wrap; gap: .1rem 1rem } figcaption i { margin-right: .35rem; vertical-align: middle }
.dot { display: inline-block; width: 10px; height: 10px; border: 1.5px solid var(--soft); border-radius: 50%; background: var(--card) }
.plot .dot { position: absolute; margin: -5px }
.dot.kept { border-color: var(--accent); background: var(--accent) } .dot.none { border-color: var(--bad); border-radius: 0; rotate: 45deg; scale: .85 }
.line { display: inline-block; width: 1.1rem; border-top: 2px solid var(--accent) } .line.target { border-top: 2px dashed var(--good) }
`);
