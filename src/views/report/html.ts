import { plain } from "../../common/text.ts";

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
