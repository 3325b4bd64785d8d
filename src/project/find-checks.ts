import type { ProjectFacts } from "./facts.ts";
import { managersOf } from "./package-managers.ts";
import { scriptsOf } from "./scripts.ts";
import { commandsIn } from "./shell.ts";
import type { TestRunner } from "./test-runners.ts";
import { runnersIn, TEST_RUNNERS } from "./test-runners.ts";
import { flagToRunOnce, watchFlagIn } from "./watching.ts";

/** A command that a project is likely checked by. */
export interface FoundCheck {
  purpose: "tests" | "lint" | "types";
  command: string;
  /** What goes to its folder. */
  enter?: string;
  /** What builds the project, and whether the check is known to read the result. */
  build?: { command: string; isNeeded: boolean };
  /** The same tests with a report, which may need something that is not installed. */
  reporting?: { runner: TestRunner; command(file: string): string };
}

export const SCRIPTS = {
  lint: ["lint", "lint:ci", "lint:check"],
  types: ["typecheck", "type-check", "check-types", "check:types", "types", "tsc"],
};

export function findChecks(project: ProjectFacts): FoundCheck[] {
  const tests = findTests(project);
  const targets = (name: string) =>
    new RegExp(`^${name}:`, "m").test(project.read("Makefile")) ? [`make ${name}`] : [];
  const [lint, types] = [findLint(project), findTypes(project)];
  const named = (purpose: FoundCheck["purpose"], commands: string[]) =>
    commands.map((command) => ({ purpose, command }));
  return [
    ...(tests.length ? tests : named("tests", targets("test"))),
    ...named("lint", lint.length ? lint : targets("lint")),
    ...named("types", types),
  ];
}

function findTests(project: ProjectFacts): FoundCheck[] {
  const own = TEST_RUNNERS.flatMap((runner): FoundCheck[] => {
    const command = runner.find(project);
    if (!command) return [];
    return [{ purpose: "tests", command, reporting: { runner, command: (file) => runner.reporting(command, file) } }];
  });
  const script = scriptsOf(project).test;
  if (!script || whyNoCheck(script)) return own;

  const manager = managerOf(project);
  // `bun test` is Bun's own runner, and not the script.
  const command = manager === "bun" ? "bun run test" : `${manager} test`;
  const inScript = runnersIn(script).map(({ runner }) => runner);
  const others = own.filter(
    ({ reporting }) =>
      reporting &&
      !reporting.runner.isPackage &&
      reporting.runner.name !== "Bun" &&
      !inScript.includes(reporting.runner),
  );
  // Arguments reach only a script's last command.
  const lastCommand = commandsIn(script).at(-1)?.text ?? "";
  const last = runnersIn(lastCommand).find(({ runner }) => runner.isPackage)?.runner;
  const open = command === "npm test" ? "npm test --" : command;
  const flag = flagToRunOnce(lastCommand);
  const once = flag && `${open} ${flag}`;
  const reporting = last
    ? { runner: last, command: (file: string) => last.reporting(once ?? open, file) }
    : own.find((check) => check.command === script)?.reporting;
  return [{ purpose: "tests", command: once ?? command, reporting }, ...others];
}

function findLint(project: ProjectFacts): string[] {
  const hasRuff = project.has("ruff.toml", ".ruff.toml") || project.read("pyproject.toml").includes("[tool.ruff");
  return [
    packageScript(project, SCRIPTS.lint),
    hasRuff && `${inVenv(project, "ruff")} check .`,
    project.has(".flake8") && inVenv(project, "flake8"),
    project.has("deno.json", "deno.jsonc") && "deno lint",
    project.has("go.mod") && "go vet ./...",
    project.has("Cargo.toml") && project.isOnPath("cargo-clippy") && "cargo clippy --all-targets -- -D warnings",
    project.has(".rubocop.yml") && `${project.has("Gemfile") ? "bundle exec " : ""}rubocop`,
  ].filter((command) => typeof command === "string");
}

function findTypes(project: ProjectFacts): string[] {
  const hasTsc = project.has("tsconfig.json") && project.has("node_modules/typescript");
  const hasMypy = project.has("mypy.ini", ".mypy.ini") || project.read("pyproject.toml").includes("[tool.mypy");
  return [
    packageScript(project, SCRIPTS.types) ?? (hasTsc && "npx tsc --noEmit"),
    hasMypy && `${inVenv(project, "mypy")} .`,
  ].filter((command) => typeof command === "string");
}

function packageScript(project: ProjectFacts, names: string[]): string | undefined {
  const scripts = scriptsOf(project);
  const name = names.find((each) => scripts[each] && !whyNoCheck(scripts[each]));
  return name && `${managerOf(project)} run ${name}`;
}

export function whyNoCheck(script: string): string | undefined {
  if (script.includes("no test specified")) return "it is npm's placeholder";
  const watchFlag = watchFlagIn(script);
  if (watchFlag) return `with ${watchFlag} it never ends`;
  const [rewriteFlag] = /--(fix|write|apply)(All)?(?![\w=-])/.exec(script) ?? [];
  return rewriteFlag && `with ${rewriteFlag} it rewrites files`;
}

export function managerOf(project: ProjectFacts): string {
  return managersOf(project).find(({ manifest }) => manifest === "package.json")?.name ?? "npm";
}

function inVenv(project: ProjectFacts, program: string): string {
  if (project.has("uv.lock")) return `uv run ${program}`;
  if (project.has("poetry.lock") && !project.has(".venv")) return `poetry run ${program}`;
  return project.has(`.venv/bin/${program}`) ? `.venv/bin/${program}` : program;
}
