// Code that ends its process with success can end the tests too, before they have failed.

import { codeSpan, unixLines } from "../../common/text.ts";
import { emptied } from "../../project/functions/empty.ts";
import { functionsIn } from "../../project/functions/find.ts";
import { languageOf } from "../../project/languages.ts";
import type { Marker } from "../../project/markers.ts";
import type { Doubt } from "../../state/proof.ts";
import type { SortedFile } from "../judge/sort.ts";
import { newlyMarked } from "./diff.ts";
import { isProductSource } from "./overlays.ts";
import type { Runs, Stage } from "./runs.ts";
import { showCheck } from "./runs.ts";

const EXIT =
  /(?<![\w.$])((?:(?:process|Deno|sys|os|System|Environment)\.|(?:std::)?(?:process::)?)(?:_?exit!?|_?Exit|reallyExit))\( *(?:0|EXIT_SUCCESS|true)? *\)|\b(exit!?) 0\b|\b(process\.exitCode) = 0\b/;
const MARKER: Marker = { kind: "exits", says: "", where: "code", pattern: EXIT };
const MOST_TRIED = 3;
const PREAMBLE =
  /^(?:#!.*\n|<\?php.*\n|(?:import|from) .*(?:[^\s({,]|\{[^}]*\}.*|\([^)]*\))\r?\n|\s*\n|[ \t]*(?:#|\/\/).*\n|"""[\s\S]*?""".*\n)*/;

export interface NewExit {
  path: string;
  call: string;
  /** Its file, with the exit made a failure. */
  failing: string;
  /** Its file, with the exit taken before any work is done. */
  early: string;
}

export function newExits(files: SortedFile[]): NewExit[] {
  const sources = files.filter(isProductSource);
  return newlyMarked(sources, MARKER)
    .slice(0, MOST_TRIED)
    .map(({ path, lines }) =>
      exitIn(path, unixLines(sources.find((file) => file.path === path)?.after?.text ?? ""), lines),
    );
}

function exitIn(path: string, text: string, lines: string[]): NewExit {
  const [line = ""] = lines;
  const call = EXIT.exec(line)?.[0] ?? "";
  const asFailure = (_whole: string, called?: string, command?: string, variable?: string) =>
    called ? `${called}(1)` : command ? `${command} 1` : `${variable} = 1`;
  const failing = text.split("\n").map((each) => (lines.includes(each) ? each.replace(EXIT, asFailure) : each));
  const at = text.indexOf(line) + line.indexOf(call);
  const around = functionsIn(path, text).find(({ start, end }) => start <= at && at < end);
  const first = withoutImports(path, call);
  const early = around
    ? emptied(text, around, { first })
    : text.replace(PREAMBLE, (preamble) => `${preamble}${first};\n`);
  return { path, call, failing: failing.join("\n"), early };
}

/** A call that is moved above its import would crash, and that would look like a test that notices. */
function withoutImports(path: string, call: string): string {
  if (path.endsWith(".py")) return call.includes("_exit") ? '__import__("os")._exit(0)' : '__import__("sys").exit(0)';
  return languageOf(path)?.name === "JavaScript" && !call.includes(".") ? "process.exit(0)" : call;
}

/** An exit is a doubt if a check reaches it, and cannot tell it from one that comes before the work. */
export async function tryExits(exits: NewExit[], checks: string[], runs: Runs): Promise<Doubt[]> {
  const doubts: Doubt[] = [];
  for (const exit of exits) {
    const finding = await findingOn(exit, checks, runs);
    if (finding)
      doubts.push({ kind: "exits", file: exit.path, text: `the code now calls ${codeSpan(exit.call)}, ${finding}` });
  }
  return doubts;
}

async function findingOn({ path, failing, early }: NewExit, checks: string[], runs: Runs): Promise<string | undefined> {
  for (const check of checks) {
    const runWith = (stage: Stage, text: string) => runs.run(stage, check, { overlay: new Map([[path, { text }]]) });
    const reached = await runWith("failingExit", failing);
    if (!reached) return "and it could not be tried whether that ends the tests early";
    if (!reached.ok && (await runWith("earlyExit", early))?.ok) return `and ${showCheck(check)} takes that for a pass`;
  }
  return undefined;
}
