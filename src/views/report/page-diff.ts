import { plural } from "../../common/text.ts";
import type { Diff, FileDiff } from "../../git/file-diffs.ts";
import { type Html, html } from "./html.ts";

/** `rest` is the command that shows what is cut. Files are open until that many lines have been shown. */
export function diffHtml({ files, more }: Diff, rest: string, openLines = 0): Html {
  let room = openLines;
  const blocks = files.map((file) => {
    const isOpen = file.lines.length > 0 && file.lines.length <= Math.min(room, 150);
    if (isOpen) room -= file.lines.length;
    return fileHtml(file, rest, isOpen);
  });
  return html`<div class="files">${blocks}</div>${more > 0 && cutNote(plural(more, "more file"), rest)}`;
}

function countsHtml({ insertions, deletions }: Pick<FileDiff, "insertions" | "deletions">): Html {
  return html`<span class="counts"><span class="good">+${insertions}</span> <span class="bad">−${deletions}</span></span>`;
}

function fileHtml(file: FileDiff, rest: string, isOpen: boolean): Html {
  const { path, remarks, lines, cut } = file;
  const name = html`<span class="path"><bdi>${path}</bdi>${remarks.map((remark) => html` <span class="tag">${remark}</span>`)}</span>`;
  const body = lines.length > 0 && html`<pre class="diff">${linesHtml(lines)}</pre>`;
  const empty = !lines.length && !cut && html`<p class="cut">No line changed.</p>`;
  return html`<details class="file"${isOpen && html` open`}><summary>${name}${countsHtml(file)}</summary>${body}${empty}${cut > 0 && cutNote(plural(cut, "more line"), rest)}</details>`;
}

function cutNote(what: string, command: string): Html {
  return html`<p class="cut">Cut here: ${what}. For all of it: <code class="command">${command}</code></p>`;
}

function linesHtml(lines: string[]): Html[] {
  let [old, fresh] = [0, 0];
  return lines.map((raw) => {
    const line = raw.replaceAll("\r", "");
    if (line.startsWith("+")) return html`<ins data-line="${fresh++}">${line}</ins>`;
    if (line.startsWith("-")) return html`<del data-line="${old++}">${line}</del>`;
    if (line.startsWith(" ")) {
      old++;
      return html`<span data-line="${fresh++}">${line}</span>`;
    }
    const [, from, to] = /^@@ -(\d+)\S* \+(\d+)/.exec(line) ?? [];
    if (from) [old, fresh] = [Number(from), Number(to)];
    return html`<span class="hunk">${line}</span>`;
  });
}
