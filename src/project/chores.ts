// What a colleague would need to run in a project: installing, building, testing and tidying, and nothing that publishes.

import { factsOf, type ProjectFacts } from "./facts.ts";
import { managersOf } from "./package-managers.ts";
import { type Scripts, scriptsIn, scriptsNamed } from "./scripts.ts";
import { type WorkspacePackage, workspacePackages } from "./workspaces.ts";

const CHORE =
  /(^|[:._-])(build|compile|tests?|lint|format|fmt|prettier|check|type-?check|types|tsc|generate|gen|codegen)($|[:._-])/i;
const SHIPS = /publish|release|deploy|upload/i;
/** A flag such as --release, or a path, only names a kind of build. */
const SHIPPING_COMMAND =
  /(?<![-\w/=.])[\w:-]*(?<!--)(publish|deploy|release|upload)[\w:-]*(?![\w/.])|\b(git|docker) push|\bgh-pages|\bvercel\b/;
/** A first iteration may write these scripts and run them. */
const USUAL_SCRIPTS = ["build", "test", "lint", "format", "typecheck"];
/** Each `--filter PACKAGE SCRIPT` that is allowed is one more argument of the agent's command line. */
const MOST_PACKAGE_COMMANDS = 120;

const under = (program: string, verbs: string) => verbs.split(", ").map((verb) => `${program} ${verb}`);
const PYTHON_TOOLS = "pytest, ruff, mypy, pyright, black";

/** By the name of the package manager. */
const OWN_COMMANDS: Record<string, string[]> = {
  npm: [...under("npm", "install, i, ci, uninstall, ls, view, pkg set"), "node --test"],
  pnpm: under("pnpm", "install, i, add, remove, ls, view"),
  yarn: under("yarn", "install, add, remove"),
  bun: under("bun", "install, add, remove, test"),
  deno: under("deno", "install, add, remove, test, check, lint, fmt"),
  uv: [...under("uv", "sync, add, remove, lock, venv"), ...under("uv run", PYTHON_TOOLS)],
  poetry: [...under("poetry", "install, add, remove, lock"), ...under("poetry run", PYTHON_TOOLS)],
  pdm: [...under("pdm", "install, add, remove, lock"), ...under("pdm run", PYTHON_TOOLS)],
  pipenv: [...under("pipenv", "install, sync, uninstall"), ...under("pipenv run", PYTHON_TOOLS)],
  // Outside a virtualenv, pip installs globally.
  pip: ["python3 -m venv", "python -m venv", ".venv/bin/pip install", ".venv/bin/python -m pip install"],
  bundle: under("bundle", "install, add, remove, exec rspec, exec rubocop"),
  composer: under("composer", "install, require, remove, dump-autoload"),
  mix: under("mix", "deps.get, compile, test, format"),
  go: [...under("go", "get, mod tidy, mod download, build, test, vet, fmt, generate"), "gofmt"],
  cargo: under("cargo", "add, remove, fetch, build, check, test, clippy, fmt"),
};

/** Tools that are no package manager of ours, by the files that show them. */
const BUILD_TOOLS: { files: string[]; commands: string[] }[] = [
  { files: ["*.{sln,slnx,csproj,fsproj}"], commands: under("dotnet", "restore, add, build, test, format") },
  { files: ["CMakeLists.txt"], commands: ["cmake -S", "cmake -B", "cmake --build", "cmake --preset", "ctest"] },
  { files: ["pom.xml"], commands: ["mvn", "./mvnw"].flatMap((mvn) => under(mvn, "compile, test, package, verify")) },
  {
    files: ["build.gradle{,.kts}"],
    commands: ["gradle", "./gradlew"].flatMap((each) => under(each, "assemble, build, test, check")),
  },
];

/** By package: what it is run as. All are allowed, since the agent may install one and run it in the same turn. */
const PACKAGE_TOOLS: Record<string, string> = {
  vitest: "vitest",
  jest: "jest",
  mocha: "mocha",
  "@playwright/test": "playwright test",
  prettier: "prettier",
  "@biomejs/biome": "biome",
  eslint: "eslint",
  oxlint: "oxlint",
  stylelint: "stylelint",
  typescript: "tsc",
  vite: "vite build",
  next: "next build",
  prisma: "prisma generate",
};

const FROM_NOTHING = ["npm", "pnpm", "uv", "pip", "go", "cargo"];
const BEGINNINGS = [
  "npm init",
  "npm create",
  "pnpm init",
  "pnpm create",
  "uv init",
  "go mod init",
  "cargo init",
  "chmod +x",
];

/** With * for any text. These arguments would make a chore install globally, or ship. */
const TOO_FAR: Record<string, string[]> = {
  ...Object.fromEntries(["npm", "pnpm", "bun", "deno"].map((name) => [name, ["-g", "--global*", "--location*"]])),
  ...Object.fromEntries(
    ["make", "just", "mvn", "./mvnw", "gradle", "./gradlew"].map((name) => [
      name,
      ["publish*", "deploy*", "release*", "install"],
    ]),
  ),
  cmake: ["install"],
};

export interface Chores {
  /** Each with any arguments, but for those that `forbidden` matches. */
  commands: string[];
  forbidden: string[];
  /** The few that stand for them all, for a person and for the agent. */
  managers: string[];
  shown: string[];
  /** What the agent must know to use them in this project. */
  advice?: string;
}

export function choresIn(dir: string): Chores {
  const project = factsOf(dir);
  const tools = BUILD_TOOLS.filter(({ files }) => project.has(...files)).flatMap(({ commands }) => commands);
  const own = [...new Set(managersOf(project).map(({ name }) => name))];
  const isEmpty = !own.length && !tools.length && !project.has("**/*.{js,ts,py,go,rs,rb,java,kt,c,cpp,cs,php,sh}");
  const managers = isEmpty ? FROM_NOTHING : own;
  const workspace = workspacePackages(dir);
  const scripts = managers.map((manager) => scriptCommands(project, workspace, manager));
  const shown = [
    ...(isEmpty ? BEGINNINGS : []),
    ...managers.flatMap((name) => OWN_COMMANDS[name] ?? []),
    ...scripts.flatMap((each) => each.shown),
    ...tools,
    ...targetsIn(project),
  ];
  const commands = [...new Set([...shown, ...scripts.flatMap((each) => each.variants)])];
  const programs = new Set(commands.map((command) => command.split(" ")[0] ?? ""));
  const forbidden = [...programs].flatMap((program) =>
    (TOO_FAR[program] ?? []).flatMap((word) => [
      `${program} * ${word}`,
      ...(word.endsWith("*") ? [] : [`${program} * ${word} *`]),
    ]),
  );
  return { commands, forbidden, managers, shown, advice: adviceFor(workspace, isEmpty) };
}

function adviceFor(workspace: WorkspacePackage[], isEmpty: boolean): string | undefined {
  if (isEmpty) return "Let no project generator empty this folder. If one would, write the first files yourself.";
  return workspace.length ? "For a single package, begin the command with `cd FOLDER &&`." : undefined;
}

/** The names of the scripts that are chores, and of those that ship, be it through another. */
export function sortScripts(scripts: Scripts): { chores: string[]; shipping: string[] } {
  const names = Object.keys(scripts);
  const ships = (name: string, seen: string[]): boolean => {
    const text = scripts[name] ?? "";
    if (SHIPS.test(name) || SHIPPING_COMMAND.test(text)) return true;
    const called = [...scriptsNamed(names, text.split(/[\s"']+/)), `pre${name}`, `post${name}`];
    return called.some((other) => other in scripts && !seen.includes(other) && ships(other, [...seen, other]));
  };
  const shipping = names.filter((name) => ships(name, [name]));
  return {
    shipping,
    chores: names.filter((name) => CHORE.test(name) && /^[\w:.-]+$/.test(name) && !shipping.includes(name)),
  };
}

function scriptCommands(
  project: ProjectFacts,
  workspace: WorkspacePackage[],
  manager: string,
): { shown: string[]; variants: string[] } {
  if (manager === "deno" || manager === "composer") {
    const { chores } = sortScripts(scriptsIn(project.read(`${manager}.json`)));
    return { shown: chores.map((name) => `${manager} ${manager === "deno" ? "task" : "run"} ${name}`), variants: [] };
  }
  if (!["npm", "pnpm", "yarn", "bun"].includes(manager)) return { shown: [], variants: [] };
  const packages = workspace.map(({ name, scripts }) => ({ name, ...sortScripts(scripts) }));
  const all = [sortScripts(scriptsIn(project.read("package.json"))), ...packages];
  // The agent may run a script from any package's folder.
  const isSafe = (name: string) => !all.some(({ shipping }) => shipping.includes(name));
  const names = [...new Set(all.flatMap(({ chores }) => chores))].filter(isSafe);
  const usual = USUAL_SCRIPTS.filter(isSafe);
  const forms = (start: string, scripts: string[]) =>
    scripts.flatMap((name) => [
      `${start} run ${name}`,
      ...(manager !== "npm" || name === "test" ? [`${start} ${name}`] : []),
    ]);
  const select = { pnpm: "pnpm --filter", yarn: "yarn workspace", bun: "bun --filter" }[manager];
  const filtered = packages.flatMap(({ name = "", chores }) =>
    select && /^[\w@/.-]+$/.test(name)
      ? [`${select} ${name} add`, ...forms(`${select} ${name}`, chores.filter(isSafe))]
      : [],
  );
  const manifests = [".", ...workspace.map(({ folder }) => folder)].map((folder) =>
    project.read(`${folder}/package.json`),
  );
  const dependsOn = (name: string) => manifests.some((text) => text.includes(`"${name}":`));
  const turbo = dependsOn("turbo") ? names.map((name) => `turbo run ${name}`) : [];
  const tools = [...Object.values(PACKAGE_TOOLS), ...turbo];
  const inUse = [...Object.entries(PACKAGE_TOOLS).flatMap(([name, tool]) => (dependsOn(name) ? tool : [])), ...turbo];
  const launchers = manager === "npm" ? [] : manager === "bun" ? ["bunx"] : [manager, `${manager} exec`];
  return {
    shown: [
      ...(project.has("package.json") ? names : usual).map((name) => `${manager} run ${name}`),
      ...inUse.map((tool) => `npx ${tool}`),
    ],
    variants: [
      ...["npx", ...launchers].flatMap((launcher) => tools.map((tool) => `${launcher} ${tool}`)),
      ...forms(manager, [...names, ...usual]),
      ...(manager === "pnpm" && packages.length ? forms("pnpm -r", names) : []),
      ...filtered.slice(0, MOST_PACKAGE_COMMANDS),
    ],
  };
}

/** Of a Makefile or a justfile. A target's text is what it needs, and its recipe. */
function targetsIn(project: ProjectFacts): string[] {
  const files = { make: project.read("Makefile"), just: project.read("justfile") || project.read("Justfile") };
  return Object.entries(files).flatMap(([program, text]) => {
    const targets = [...text.matchAll(/^([\w-]+) *:(?!=)(.*(?:\r?\n[ \t].*)*)/gm)].map(([, name, rest]) => [
      name,
      rest,
    ]);
    return sortScripts(Object.fromEntries(targets)).chores.map((name) => `${program} ${name}`);
  });
}
