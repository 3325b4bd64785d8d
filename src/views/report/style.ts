import { Html } from "./html.ts";

export const STYLE = new Html(`
:root { color-scheme: light dark; --page: #fcfcfa; --text: #1d2125; --soft: #59626b; --line: #d8dbde; --panel: #f1f2f0;
  --good: #176b34; --bad: #b3261e; --warn: #875400; --bar: #3567b5; --add: #dcf3e1; --del: #fbe2e0 }
@media (prefers-color-scheme: dark) { :root { --page: #15181b; --text: #e5e8ea; --soft: #a0a9b2; --line: #363c42; --panel: #1f2327;
  --good: #68d08a; --bad: #ff918a; --warn: #efbb5a; --bar: #7aa7ee; --add: #17351f; --del: #43201e } }
* { box-sizing: border-box }
body { margin: 0 auto; padding: 1.5rem 1rem 4rem; max-width: 56rem; background: var(--page); color: var(--text);
  font: 1rem/1.5 system-ui, sans-serif; overflow-wrap: anywhere }
h1 { margin: 0; font-size: 2rem; line-height: 1.2 }
h2 { margin: 2rem 0 .5rem; font-size: 1.15rem }
h3 { margin: 1rem 0 .25rem; font-size: .85rem; color: var(--soft) }
p, ul, figure { margin: .4rem 0 }
ul { padding-left: 1.2rem }
.soft, .axis { color: var(--soft); font-size: .9rem }
.good { color: var(--good) } .bad { color: var(--bad) } .warn { color: var(--warn) }
.figures { display: flex; flex-wrap: wrap; gap: .4rem; padding: 0; margin-top: 1rem; list-style: none }
.figures li { padding: .15rem .6rem; border-radius: .3rem; background: var(--panel) }
.needs { margin-top: 1.5rem; padding: .6rem 1rem; border-left: 4px solid var(--warn); background: var(--panel) }
.needs h2 { margin-top: 0 }
table { width: 100%; border-collapse: collapse }
th, td { padding: .35rem .6rem .35rem 0; border-bottom: 1px solid var(--line); text-align: left; vertical-align: top }
th, td:first-child { min-width: 4.5rem }
svg { display: block; width: 100%; height: 7rem; fill: var(--bar); border-top: 1px dashed var(--line); border-bottom: 1px solid var(--soft) }
.axis { display: flex; justify-content: space-between }
details { border-bottom: 1px solid var(--line) }
details[open] { padding-bottom: .8rem }
summary { padding: .6rem .2rem; cursor: pointer }
summary span { margin-left: .5rem }
:focus-visible { outline: 2px solid var(--bar); outline-offset: -2px }
pre { margin: .25rem 0; padding: .6rem; border-radius: .3rem; background: var(--panel); white-space: pre-wrap }
pre, code { font: .85rem/1.45 ui-monospace, monospace }
ins, del { display: block; text-decoration: none } ins { background: var(--add) } del { background: var(--del) }
`);
