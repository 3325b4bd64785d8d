import { plain } from "../../common/text.ts";
import type { Phrase } from "../phrase.ts";
import { commandFor, splitAtCode } from "../phrase.ts";
import type { Entry } from "./timeline.ts";

/** Markup that we wrote. Any other value put into a template is escaped. */
export class Html {
  constructor(readonly markup: string) {}
}

type Part = Html | string | number | false | undefined | Part[];

export function html(strings: TemplateStringsArray, ...parts: Part[]): Html {
  return new Html(strings.map((text, at) => text + render(parts[at])).join(""));
}

function render(part: Part): string {
  if (part instanceof Html) return part.markup;
  if (Array.isArray(part)) return part.map(render).join("");
  if (part === false || part === undefined) return "";
  return plain(String(part)).replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`);
}

/** Others' text: its code spans are set as code, and it keeps its own direction. */
export function prose(text: string): Html {
  const parts = splitAtCode(text).map((part, at) => (at % 2 ? html`<code dir="ltr">${part}</code>` : part));
  return html`<bdi>${parts}</bdi>`;
}

/** Each command names the run. */
export function phraseHtml(phrase: Phrase, id: string): Html {
  return html`${phrase.map((part) => (typeof part === "string" ? prose(part) : html`<code class="command">${commandFor(part, id)}</code>`))}`;
}

export function linkTo({ anchor }: Entry, text: string | number): Html {
  return html`<a href="#${anchor}">${text}</a>`;
}
