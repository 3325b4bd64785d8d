import { posix } from "node:path";
import { parentsOf } from "../common/files.ts";
import { isSource, roleByName } from "./judge-files.ts";
import type { Scripts } from "./scripts.ts";
import { SCRIPT_FILES, scriptsIn, scriptsNamed } from "./scripts.ts";
import { commandsIn, type SimpleCommand } from "./shell.ts";

/** Reads a file by its path from the top of the project. Undefined if it is not there. */
export type ReadFile = (path: string) => string | undefined;

const INTERPRETER = /^(node|tsx|ts-node|deno|bun|zx|python[\d.]*|uv|ruby|perl|php|(ba|z|da)?sh|source|\.)$/;
const SCRIPT_RUNNER = /^(npm|pnpm|yarn|bun|deno|composer|npm-run-all|run-[sp]|turbo|nx|lerna|concurrently)$/;
/** After one of these, an interpreter runs no file of the project's. */
const RUNS_NO_FILE = /^(-[cemnpl]|--(eval|print|check)|test|task|check|lint|fmt|sync|pip)$/;
const NAMES_SETUP = /^(--(config(-file)?|require|import|loader|project|rcfile|setupFiles\w*)|-[cpr])$/;
const COMPARES = /^(grep|diff|cmp|jq)$/;
const KEYWORD = /^(\w+=.*|exec|env)$/;
/** A script runs the product as well as other scripts, and only these names tell them apart. */
const TOOLING = /(^|\/)(scripts?|tools|ci|hack|\.github)\/|check|test|lint|verify|coverage|bench|score|measure/;
const PRODUCT = /(^|\/)(src|lib|app|cmd|dist|build|node_modules|\.?venv)\/|(^|\/)(app|main|index|cli|server)\.\w+$/;

/** What a check runs, followed through package scripts, Makefiles and shell scripts. */
export class Trace {
  /** The project's files that it runs, or names as its set-up. */
  readonly scripts = new Set<string>();
  /** Files that it compares its output with. */
  readonly expected = new Set<string>();
  /** Every word of every command. Any may name a package's script. */
  readonly words = new Set<string>();
  /** The commands at its ends, which start no script that was followed. */
  readonly commands: SimpleCommand[] = [];
  /** Scripts and tests that it needs, and that are not there. */
  readonly missing = new Set<string>();
  private visits = 0;
  private isInScript = false;
  private readonly followed = new Set<string>();

  /** With `isScore`, a program whose output is read is a script like any other: it is what measures. */
  constructor(
    private readonly read: ReadFile,
    private readonly isScore = false,
  ) {}

  /** Takes in shell text that runs in a folder, given from the top. */
  follow(text: string, folder: string): this {
    this.visits++;
    if (this.followed.has(`${folder}\0${text}`)) return this;
    this.followed.add(`${folder}\0${text}`);
    let here = folder;
    for (const command of commandsIn(text)) {
      const [first, target] = command.words;
      for (const word of command.words) this.words.add(word === "t" ? "test" : word);
      if (first === "cd" && target && !target.includes("$")) here = within(here, target);
      else if (!this.leadsOn(command, here)) this.commands.push(command);
    }
    return this;
  }

  private leadsOn(command: SimpleCommand, folder: string): boolean {
    const before = this.visits;
    this.followCommand(command, folder);
    return this.visits > before;
  }

  /** Takes in the scripts of a package that the words so far name, as a workspace's root would run them. */
  followPackage(folder: string, words: Iterable<string> = this.words): void {
    const scripts = this.scriptsOf(folder);
    for (const name of scriptsNamed(Object.keys(scripts), [...words])) this.follow(scripts[name] ?? "", folder);
  }

  private followCommand({ words, pipedTo, captured }: SimpleCommand, folder: string): void {
    this.noteArguments(words, folder);
    const at = words.findIndex((word, index) => isProgram(posix.basename(word), index));
    const program = posix.basename(words[at] ?? "");
    const args = words.slice(at + 1);
    if (SCRIPT_RUNNER.test(program)) this.followRunner(program, args, folder);
    if (program === "make") this.followMake(args, folder);
    if (program.endsWith("sh") && args[0] === "-c") this.follow(args[1] ?? "", folder);

    const first = words.find((word) => !KEYWORD.test(word));
    const script = INTERPRETER.test(program) ? fileRunBy(args) : first?.includes("/") ? first : undefined;
    // A program whose output is compared is what is being checked.
    const isChecked = !this.isScore && (captured || COMPARES.test(pipedTo?.words[0] ?? ""));
    if (script && !isChecked) this.followScript(script, folder);
  }

  private noteArguments(words: string[], folder: string): void {
    const comparesInput = /^(diff|cmp)$/.test(words[0] ?? "") && words.includes("-");
    for (const [at, word] of words.entries()) {
      const [flag = "", value = words[at + 1] ?? ""] = word.split("=");
      const isSetup =
        NAMES_SETUP.test(flag) && (flag.startsWith("--") || !isSource(value) || /config|setup/.test(value));
      if (isSetup && /\.\w+$/.test(value)) this.scripts.add(within(folder, value));
      if (at === 0 || !isPlainPath(word)) continue;
      const path = within(folder, word);
      if (comparesInput) this.expected.add(path);
      const isTest = /^(\/|\.\.\/)/.test(word) || (isSource(word) && roleByName(word) === "test");
      if (isTest && !words[at - 1]?.startsWith("--") && this.read(path) === undefined) this.missing.add(path);
    }
  }

  private followScript(word: string, folder: string): void {
    if (!isPlainPath(word) || PRODUCT.test(word)) return;
    const path = within(folder, word);
    if (this.isInScript && !TOOLING.test(path)) return;
    const text = this.read(path);
    this.scripts.add(path);
    if (text === undefined) this.missing.add(path);
    else if (/\.(ba)?sh$/.test(path) || /^#!.*\b(ba|z|da)?sh\b/.test(text)) this.followShellScript(text, folder);
  }

  private followShellScript(text: string, folder: string): void {
    const was = this.isInScript;
    this.isInScript = true;
    this.follow(text, folder);
    this.isInScript = was;
  }

  private followRunner(program: string, args: string[], folder: string): void {
    const home = [folder, ...parentsOf(folder), ""].find((each) => this.manifestsIn(each).length) ?? folder;
    const named = args.map((word) => (word === "t" ? "test" : word.replace(/^npm:/, "")));
    this.followPackage(home, named);
    const [verb, object] = named;
    const takesName = verb === (program === "deno" ? "task" : "run");
    const name = takesName ? object : verb === "test" && program !== "bun" && program !== "deno" ? verb : undefined;
    if (!name || named.some((word) => /^(-w|-r|--workspace|--filter|--prefix|--if-present)/.test(word))) return;
    const script = this.scriptsOf(home)[name];
    // npm init writes one that only fails.
    if (!script || script.includes("no test specified")) this.missing.add(`the script "${name}"`);
  }

  private followMake(args: string[], from: string): void {
    const after = (flag: string) => (args.includes(flag) ? args[args.indexOf(flag) + 1] : undefined);
    const [elsewhere, given] = [after("-C"), after("-f")];
    const folder = within(from, elsewhere ?? "");
    const usual = ["GNUmakefile", "makefile"].find((name) => this.read(within(folder, name)) !== undefined);
    const text = this.readMakefile(folder, given ?? usual ?? "Makefile");
    const rules = [...text.matchAll(/^(\w[\w./-]*) *:(?!=)(.*)\n((?:\t.*\n?)*)/gm)];
    const asked = args.filter((word) => /^[a-z_][\w-]*$/i.test(word) && word !== elsewhere && word !== given);
    const isWhole = !/^[-s]?include /m.test(text);
    for (const name of asked.filter((each) => isWhole && !text.includes(each)))
      this.missing.add(`the target "${name}"`);
    const targets = new Set(asked.length ? asked : [rules[0]?.[1]]);
    for (const target of targets) {
      for (const [, , needs = "", recipe = ""] of rules.filter(([, name]) => name === target)) {
        for (const needed of needs.trim().split(/\s+/)) targets.add(needed);
        this.follow(recipe.replace(/^\t[@-]*/gm, ""), folder);
      }
    }
  }

  /** With the files that it includes. One that cannot be followed stays as its line. */
  private readMakefile(folder: string, name: string, depth = 0): string {
    const path = within(folder, name);
    this.scripts.add(path);
    const include = (each: string) =>
      isPlainPath(each) && depth < 3 ? this.readMakefile(folder, each, depth + 1) : `include ${each}`;
    return (this.read(path) ?? "").replace(/^[-s]?include +(.*)/gm, (_line, names: string) =>
      names.trim().split(/\s+/).map(include).join("\n"),
    );
  }

  private scriptsOf(folder: string): Scripts {
    return Object.assign({}, ...this.manifestsIn(folder).map(scriptsIn));
  }

  private manifestsIn(folder: string): string[] {
    return SCRIPT_FILES.flatMap((name) => this.read(within(folder, name)) || []);
  }
}

/** Wrappers such as npx and c8 may come first. A dot is a program only at the start. */
function isProgram(word: string, index: number): boolean {
  if (word === "." || word === "source") return index === 0;
  return INTERPRETER.test(word) || SCRIPT_RUNNER.test(word) || word === "make";
}

function fileRunBy(args: string[]): string | undefined {
  for (const [at, word] of args.entries()) {
    if (RUNS_NO_FILE.test(word)) return undefined;
    if (word.startsWith("-") || word === "run" || INTERPRETER.test(word) || NAMES_SETUP.test(args[at - 1] ?? ""))
      continue;
    return /[./]/.test(word) ? word : undefined;
  }
  return undefined;
}

function isPlainPath(word: string): boolean {
  return !/^[-~]|[$*?={}]|::|\.\.\.$/.test(word);
}

function within(folder: string, path: string): string {
  const joined = path.startsWith("/") ? path : posix.join(folder, path);
  return joined === "." ? "" : joined;
}
