import {
  findNodeAtLocation,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import { isMap, isNode, isScalar } from "yaml";
import { LIMITS } from "../common/limits.ts";
import { unfenced } from "../common/markdown.ts";
import { lineEnding } from "../common/text.ts";
import { Malformed, parseYaml, tooDeep } from "../common/yaml.ts";

export type Path = (string | number)[];

/** A parsed JSON or YAML text that knows where its values stand, so that one can be changed alone. */
export interface Source {
  value: unknown;
  /** Text must be in quotes. */
  json: boolean;
  span(path: Path): { start: number; end: number } | undefined;
  /** Where a key can be added to an object, and what to write before its value. */
  slot(path: Path, key: string): { at: number; prefix: string } | undefined;
}

export function jsonSource(text: string): Source {
  const errors: ParseError[] = [];
  let tree: Node | undefined;
  try {
    // No-break spaces come with pasted indentation; swapping them keeps every offset.
    const spaced = text.includes("\u00a0")
      ? text.replace(/"(?:[^"\\\n]|\\.)*"?|\u00a0/g, (found) => (found === "\u00a0" ? " " : found))
      : text;
    tree = parseTree(unfenced(spaced), errors, { allowTrailingComma: true });
  } catch {
    throw tooDeep(0);
  }
  const [error] = errors;
  if (error || !tree) {
    const problem = error
      ? printParseErrorCode(error.error)
          .replace(/\B[A-Z]/g, " $&")
          .toLowerCase()
      : "empty";
    throw new Malformed(`not valid JSON (${problem})`, error?.offset ?? 0);
  }
  checkDepth(tree, 0);
  const find = (path: Path) => findNodeAtLocation(tree, path);
  return {
    value: getNodeValue(tree),
    json: true,
    span(path) {
      const node = find(path);
      return node && { start: node.offset, end: node.offset + node.length };
    },
    slot(path, key) {
      const node = find(path);
      const last = node?.type === "object" ? node.children?.at(-1) : undefined;
      if (!last) return undefined;
      const before = text.slice(Math.max(0, last.offset - 200), last.offset);
      const space = before.slice(before.trimEnd().length);
      return { at: last.offset + last.length, prefix: `,${space}"${key}": ` };
    },
  };
}

/** The lines as one list. A comma takes the place of a line end, so only the opening bracket moves an offset. */
export function jsonLinesSource(text: string): Source {
  const list = `[${unfenced(text).replace(/(\}[ \t]*)[\r\n]/g, "$1,")}\n]`;
  try {
    const { value, span, slot } = jsonSource(list);
    return {
      value,
      json: true,
      span(path) {
        const found = span(path);
        return found && { start: found.start - 1, end: found.end - 1 };
      },
      slot(path, key) {
        const found = slot(path, key);
        return found && { ...found, at: found.at - 1 };
      },
    };
  } catch (fault) {
    throw fault instanceof Malformed ? new Malformed(fault.message, Math.max(0, fault.offset - 1)) : fault;
  }
}

export function yamlSource(source: string): Source {
  const text = unfenced(source);
  const { document, value } = parseYaml(text);
  return {
    value,
    json: false,
    span(path) {
      const node = document.getIn(path, true);
      const [start, end] = (isNode(node) && node.range) || [];
      if (start === undefined || end === undefined) return undefined;
      // An empty value goes straight after its colon, clear of any comment.
      const colon = start === end ? text.lastIndexOf(":", start - 1) + 1 : 0;
      return colon ? { start: colon, end: colon } : { start, end };
    },
    slot(path, key) {
      const node = document.getIn(path, true);
      const first = isMap(node) ? node.items[0]?.key : undefined;
      if (!isMap(node) || !isScalar(first) || !first.range || !node.range) return undefined;
      const last = node.items.at(-1)?.value;
      const end = (node.flow && isNode(last) && last.range?.[1]) || node.range[1];
      const at = node.range[0] + text.slice(node.range[0], end).trimEnd().length;
      const column = /[^\r\n]*$/.exec(text.slice(Math.max(0, first.range[0] - 200), first.range[0]))?.[0].length ?? 0;
      return { at, prefix: `${node.flow ? ", " : lineEnding(text) + " ".repeat(column)}${key}: ` };
    },
  };
}

function checkDepth(node: Node, depth: number): void {
  if (depth > LIMITS.nesting) throw tooDeep(node.offset);
  for (const child of node.children ?? []) checkDepth(child, depth + (child.type === "property" ? 0 : 1));
}
