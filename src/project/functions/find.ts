// Finds the functions of a source file by its text. A mistake here costs a run, and never decides a grade by itself.

import type { Signature, Syntax } from "./syntax.ts";
import { SYNTAXES } from "./syntax.ts";

const LONGEST_TAIL = 400;
const NO_NAME =
  /^(if|for|foreach|while|switch|catch|with|return|using|lock|await|async|function|constructor|super|else|typeof|sizeof)$/;
const NO_TYPE =
  /\b(new|else|return|throw|class|record|do)\b|^\s*(public|private|protected|internal|explicit|static)\s+$/;
/** After an arrow, this shows that a type is declared and no function. */
const A_TYPE = /^(void|string|number|boolean|unknown|any|never|[A-Z]\w*(<.*>)?)(\[\])?\s*([;,|)]|$)/;
const NO_STATEMENT = /^(\W|pass\b|end\b)*$/;

export interface FoundFunction {
  name: string;
  start: number;
  end: number;
  /** Where its statements begin, or for an arrow with no block, its expression. */
  body: number;
  shape: "block" | "expression" | "indented";
  signature: Signature;
  syntax: Syntax;
}

type Body = Pick<FoundFunction, "body" | "end" | "shape"> & { after: string };

/** In the order that they are written. Those that do nothing are left out. */
export function functionsIn(path: string, text: string): FoundFunction[] {
  const syntax = SYNTAXES.find(({ endings }) => endings.test(path));
  if (!syntax) return [];
  const code = blanked(text, syntax);
  const closings = closingsIn(code);
  const found = new Map<number, FoundFunction>();
  for (const { index, 0: head, groups } of syntax.heads.flatMap((pattern) => [...code.matchAll(pattern)])) {
    const { name = "", before = "" } = groups ?? {};
    const at = index + head.length;
    const afterParameters = code[at] === "(" ? closings.get(at) : at;
    if (NO_NAME.test(name) || NO_TYPE.test(before) || afterParameters === undefined) continue;
    const start = index + head.search(/\S/);
    const rest =
      syntax.closer === undefined
        ? bracedBody(code, closings, start, afterParameters)
        : indentedBody(code, start, afterParameters, syntax);
    if (!rest || found.has(rest.body) || syntax.tail?.test(rest.after) === false) continue;
    const { after, ...body } = rest;
    if ((body.shape === "expression" ? A_TYPE : NO_STATEMENT).test(code.slice(body.body, body.end))) continue;
    found.set(body.body, { name, start, ...body, signature: { before, after, path }, syntax });
  }
  return [...found.values()].toSorted((a, b) => a.start - b.start);
}

export function indentAt(text: string, offset: number): string {
  const line = text.lastIndexOf("\n", offset - 1) + 1;
  return /^[ \t]*/.exec(text.slice(line, line + 200))?.[0] ?? "";
}

/** The same text, with comments as spaces, and strings as their quotes around spaces. */
function blanked(text: string, { opaque }: Syntax): string {
  return text.replace(opaque, (whole) => {
    const spaces = " ".repeat(whole.length);
    return /^(\/[/*]|\s*#)/.test(whole) ? whole.replace(/[^\n]/g, " ") : `"${spaces.slice(2)}"`;
  });
}

/** For each opening bracket, the place after its partner. */
function closingsIn(code: string): Map<number, number> {
  const closings = new Map<number, number>();
  const open: Record<string, number[]> = { "(": [], "[": [], "{": [] };
  for (const { index, 0: bracket } of code.matchAll(/[()[\]{}]/g)) {
    const opening = "([{"[")]}".indexOf(bracket)];
    if (opening) closings.set(open[opening]?.pop() ?? -1, index + 1);
    else open[bracket]?.push(index);
  }
  return closings;
}

function bracedBody(code: string, closings: Map<number, number>, start: number, from: number): Body | undefined {
  for (let at = from; at < from + LONGEST_TAIL; at++) {
    const after = code.slice(from, at);
    if (code.startsWith("=>", at) && after.split("<").length <= after.split(">").length)
      return { ...arrowBody(code, closings, start, at + 2), after };
    const character = code[at] ?? ";";
    const isType = character === "{" && /([:|&<]\s*|\b(interface|struct))$/.test(after);
    if (character === "{" && !isType) return { after, body: at + 1, end: closings.get(at) ?? at, shape: "block" };
    if ("([{".includes(character)) at = (closings.get(at) ?? code.length) - 1;
    else if (";)}".includes(character) || code.startsWith("\n\n", at)) return undefined;
  }
  return undefined;
}

function arrowBody(code: string, closings: Map<number, number>, start: number, from: number): Omit<Body, "after"> {
  const body = from + code.slice(from, from + LONGEST_TAIL).search(/\S/);
  if (code[body] === "{") return { body: body + 1, end: closings.get(body) ?? body, shape: "block" };
  return { body, end: endOfIndented(code, start, body), shape: "expression" };
}

function indentedBody(code: string, start: number, from: number, { closer }: Syntax): Body | undefined {
  // A docstring must stay first.
  const opening = closer ? /^[ \t\r]*(?=\n)/ : /^[^:]*:(\s*r?" *"(?=\s*\n))?/;
  const [after] = opening.exec(code.slice(from, from + 20_000)) ?? [];
  if (after === undefined) return undefined;
  const body = from + after.length;
  return { after, body, end: endOfIndented(code, start, body), shape: "indented" };
}

/** Before the first line after `from` that is no deeper than the line of `start`. */
function endOfIndented(code: string, start: number, from: number): number {
  const shallow = new RegExp(String.raw`\n[ \t]{0,${indentAt(code, start).length}}[^\s)\]]`, "g");
  shallow.lastIndex = from;
  return shallow.exec(code)?.index ?? code.length;
}
