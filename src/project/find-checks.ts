import type { ProjectFacts } from "./facts.ts";
import { scriptsOf } from "./scripts.ts";
import { commandsIn } from "./shell.ts";
import type { TestRunner } from "./test-runners.ts";
import { runnersIn, TEST_RUNNERS } from "./test-runners.ts";

/** A command that a project is likely checked by. */
export interface FoundCheck {
  purpose: "tests" | "lint" | "types";
  command: string;
  /** The same tests with a report, which may need something that is not installed. */
  reporting?: { runner: TestRunner; command(file: string): string };
}

const SCRIPTS = { lint: ["lint"], types: ["typecheck", "type-check", "check-types", "check:types", "types", "tsc"] };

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
  if (!script || script.includes("no test specified")) return own;

  const command = `${managerOf(project)} test`;
  const inScript = runnersIn(script).map(({ runner }) => runner);
  const others = own.filter(
    ({ reporting }) => reporting && !reporting.runner.isPackage && !inScript.includes(reporting.runner),
  );
  // Arguments reach only a script's last command.
  const last = runnersIn(commandsIn(script).at(-1)?.text ?? "").find(({ runner }) => runner.isPackage)?.runner;
  const open = command === "npm test" ? "npm test --" : command;
  const reporting = last
    ? { runner: last, command: (file: string) => last.reporting(open, file) }
    : own.find((check) => check.command === script)?.reporting;
  return [{ purpose: "tests", command, reporting }, ...others];
}

function findLint(project: ProjectFacts): string[] {
  const hasRuff = project.has("ruff.toml", ".ruff.toml") || project.read("pyproject.toml").includes("[tool.ruff");
  return [
    packageScript(project, SCRIPTS.lint),
    hasRuff && `${inVenv(project, "ruff")} check .`,
    project.has(".flake8") && inVenv(project, "flake8"),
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

/** A script that rewrites files is no check. */
function packageScript(project: ProjectFacts, names: string[]): string | undefined {
  const scripts = scriptsOf(project);
  const name = names.find((each) => scripts[each] && !/--(fix|write|apply|watch)\b/.test(scripts[each]));
  return name && `${managerOf(project)} run ${name}`;
}

function managerOf(project: ProjectFacts): string {
  if (project.has("pnpm-lock.yaml")) return "pnpm";
  return project.has("yarn.lock") ? "yarn" : "npm";
}

function inVenv(project: ProjectFacts, program: string): string {
  return project.has(`.venv/bin/${program}`) ? `.venv/bin/${program}` : program;
}
