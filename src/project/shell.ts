// The one reader of shell text.

import { type Command, type Pipeline, parse, type Redirect } from "unbash";
import { unixLines } from "../common/text.ts";

export interface SimpleCommand {
  /** As it is written, redirections included. */
  text: string;
  /** Without quotes or redirections. Variables stay as they are written. */
  words: string[];
  /** The command that reads its output. */
  pipedTo?: SimpleCommand;
  /** The command stands in $(…). */
  captured: boolean;
}

interface Node {
  type?: string;
  /** The parser works some parts out only when they are asked for, and this asks for all. */
  toJSON?(): object;
}

const SUBSTITUTIONS = ["CommandExpansion", "ProcessSubstitution"];
const PLAIN =
  /^(Script|Statement|AndOr|Pipeline|Command|Assignment|Word|FileDescriptor|Literal|Glob|\w+Quoted|SimpleExpansion|ParameterExpansion|Default|BraceExpansion)$/;

/** The commands in some shell text, in the order that they are written. */
export function commandsIn(text: string): SimpleCommand[] {
  const source = unixLines(text);
  const commands = new Map<Node, SimpleCommand>();
  const pipelines: Pipeline[] = [];
  walk(parse(source), false, (node, captured) => {
    if (node.type === "Pipeline") pipelines.push(node as Pipeline);
    if (node.type !== "Command") return;
    const { prefix, name, args, pos, end } = node as Command;
    const parts = [...prefix, ...(name ? [name] : []), ...args];
    const words = parts.flatMap((part) =>
      part.type === "Word" ? part.value : part.type === "Assignment" ? part.text : [],
    );
    if (words.length) commands.set(node, { text: source.slice(pos, end), words, captured });
  });
  for (const { commands: stages } of pipelines) {
    for (const [at, stage] of stages.entries()) {
      const [command, next] = [commands.get(stage), stages[at + 1]];
      if (command && next) command.pipedTo = commands.get(next);
    }
  }
  return [...commands.values()];
}

/** Whether shell text is one line of commands, lists and pipes: no substitution, subshell, negation or redirection to a file. */
export function isPlainShell(text: string): boolean {
  let isPlain = !text.includes("\n");
  walk(parse(text), false, (node) => {
    const joinsStreams = node.type === "Redirect" && (node as Redirect).operator.endsWith("&");
    if (node.type && !PLAIN.test(node.type) && !joinsStreams) isPlain = false;
  });
  return isPlain;
}

function walk(node: Node, captured: boolean, visit: (node: Node, captured: boolean) => void): void {
  visit(node, captured);
  const within = captured || SUBSTITUTIONS.includes(node.type ?? "");
  for (const child of Object.values(node.toJSON?.() ?? node)) {
    if (typeof child === "object" && child) walk(child, within, visit);
  }
}
