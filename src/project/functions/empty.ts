import { lineEnding } from "../../common/text.ts";
import type { FoundFunction } from "./find.ts";
import { indentAt } from "./find.ts";

export interface Emptying {
  /** With false, the same lines are inserted and never run: what fails then is a compiler or a linter. */
  holds?: boolean;
  /** A call to make before the function is left. */
  first?: string;
}

/** Makes a function return at once. The lines are laid out as a formatter would have them. */
export function emptied(text: string, found: FoundFunction, { holds = true, first }: Emptying = {}): string {
  const { syntax, body, shape } = found;
  const insert = (inserted: string) => text.slice(0, body) + inserted + text.slice(body);
  const guard = syntax.guard(holds);
  const leave = syntax.leave(found.signature);
  if (shape === "expression") {
    const value = first ?? leave.replace(/^return ?|;$/g, "");
    return insert(`${guard.slice("if (".length, -1)} ? ${value.includes(" as ") ? `(${value})` : value} : `);
  }
  const ending = leave.endsWith(";") ? ";" : "";
  const statements = first ? [first + ending, leave] : [leave];
  const [, restOfLine, indent] =
    /^([ \t]*(?:(?:\/\/|#).*?)?)\r?\n(?:[ \t]*\r?\n)*([ \t]*)/.exec(text.slice(body, body + 2000)) ?? [];
  if (indent === undefined) {
    if (shape === "block") return insert(` ${guard} { ${statements.join(ending ? " " : "; ")} }${ending ? "" : ";"}`);
    return holds ? insert(` ${statements.join("; ").replace(/ +#.*/, "")};`) : text;
  }

  const step = indent.slice(indentAt(text, found.start).length) || "  ";
  const isBare = /\.[cm]?[jt]sx?$/.test(found.signature.path) && !/;\r?$/m.test(text);
  const inner = statements.map((statement) => step + (isBare ? statement.replace(/;$/, "") : statement));
  const lines = [shape === "block" ? `${guard} {` : guard, ...inner, syntax.closer ?? "}"].filter(Boolean);
  const at = body + (restOfLine?.length ?? 0);
  return text.slice(0, at) + lines.map((line) => lineEnding(text) + indent + line).join("") + text.slice(at);
}
