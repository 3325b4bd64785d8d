// The checks of a whole project: at its top, in a workspace's packages, or in a subfolder.

import { join, posix } from "node:path";
import { globSync } from "tinyglobby";
import { quoteForPosix } from "../common/quote.ts";
import { codeSpan, oneLine } from "../common/text.ts";
import { factsOf, type ProjectFacts } from "./facts.ts";
import { type FoundCheck, findChecks, managerOf, SCRIPTS, whyNoCheck } from "./find-checks.ts";
import { manifestIn, scriptsOf } from "./scripts.ts";
import { type WorkspacePackage, workspacePackages } from "./workspaces.ts";

const MANIFESTS =
  "{package.json,deno.json,pyproject.toml,go.mod,Cargo.toml,pom.xml,build.gradle*,Gemfile,CMakeLists.txt,*.sln,*.slnx}";
const NO_PROJECTS = "**/{node_modules,vendor,third_party,external,doc,docs,example,examples,fixtures,build,dist}/**";
const MOST_SUBFOLDERS = 4;
const OUTPUT = /(^|[\s"'/])(dist|build|out)\//;
const NAMES = { tests: ["test"], ...SCRIPTS };

export interface Survey {
  checks: FoundCheck[];
  /** Scripts that have a check's name and are none, each with why. */
  passedOver: string[];
}

export function surveyChecks(dir: string): Survey {
  const top = surveyFolder(dir);
  if (top.checks.some(({ purpose }) => purpose === "tests")) return top;
  const manifests = globSync([`*/${MANIFESTS}`, `*/*/${MANIFESTS}`], { cwd: dir, ignore: [NO_PROJECTS] });
  const all = [...new Set(manifests.map((path) => posix.dirname(path)))].sort();
  const inWorkspace = workspacePackages(dir).map(({ folder }) => folder);
  const folders = all.filter((folder) => !all.includes(posix.dirname(folder)) && !inWorkspace.includes(folder));
  const within = folders.slice(0, MOST_SUBFOLDERS).map((folder) => movedTo(folder, surveyFolder(join(dir, folder))));
  return {
    checks: [top, ...within].flatMap(({ checks }) => checks),
    passedOver: [top, ...within].flatMap(({ passedOver }) => passedOver),
  };
}

function surveyFolder(dir: string): Survey {
  const project = factsOf(dir);
  const scripts = scriptsOf(project);
  const packages = workspacePackages(dir);
  const own = findChecks(project);
  const checks = (["tests", "lint", "types"] as const).flatMap((purpose): FoundCheck[] => {
    const isUsable = (name: string, each: WorkspacePackage["scripts"]) => !!each[name] && !whyNoCheck(each[name]);
    // A run over all packages would run the unusable scripts too.
    const isShared = (name: string) =>
      packages.some((each) => each.scripts[name]) &&
      packages.every((each) => !each.scripts[name] || isUsable(name, each.scripts));
    const shared = NAMES[purpose].some((name) => isUsable(name, scripts)) ? undefined : NAMES[purpose].find(isShared);
    return shared
      ? [{ purpose, command: inEachPackage(project, shared) }]
      : own.filter((check) => check.purpose === purpose);
  });
  const passedOver = [{ folder: ".", scripts }, ...packages].flatMap(({ folder, scripts: each }) =>
    Object.values(NAMES)
      .flat()
      .flatMap((name) => {
        const why = whyNoCheck(each[name] ?? "");
        return why ? `the script ${codeSpan(name)} in ${oneLine(posix.join(folder, "package.json"))}: ${why}` : [];
      }),
  );
  return { checks: checks.map((check) => withBuild(check, dir, packages)), passedOver };
}

function inEachPackage(project: ProjectFacts, script: string): string {
  const manager = managerOf(project);
  if (manager === "pnpm") return `pnpm -r run ${script}`;
  if (manager === "bun") return `bun run --filter '*' ${script}`;
  if (manager === "npm") return `npm run ${script} --workspaces --if-present`;
  return project.has(".yarnrc.yml") ? `yarn workspaces foreach -At run ${script}` : `yarn workspaces run ${script}`;
}

/** With an old build lying about, such a check passes on code that is no longer there. */
function withBuild(check: FoundCheck, dir: string, packages: WorkspacePackage[]): FoundCheck {
  const project = factsOf(dir);
  const scripts = scriptsOf(project);
  const isOfScripts = /^(npm|npx|pnpm|yarn|bun|node) /.test(check.command) && check.purpose !== "lint";
  const buildsItself = /\b(build|tsc|turbo|nx|lerna)\b(?!\/)/.test(`${scripts.pretest} ${scripts.test}`);
  const canBuild = scripts.build || packages.some((each) => each.scripts.build);
  if (!isOfScripts || !canBuild || (buildsItself && check.purpose === "tests")) return check;
  const build = scripts.build ? `${managerOf(project)} run build` : inEachPackage(project, "build");
  const needsBuild =
    usesBuiltSibling(project, packages) || (check.purpose === "tests" && testsReadOutput(dir, scripts.test));
  return { ...check, build: { command: build, isNeeded: needsBuild } };
}

function usesBuiltSibling(project: ProjectFacts, packages: WorkspacePackage[]): boolean {
  const manifests = packages.map(({ folder }) => manifestIn(project.read(posix.join(folder, "package.json"))) ?? {});
  const built = manifests.filter(({ main, exports, module }) => OUTPUT.test(JSON.stringify([main, exports, module])));
  return manifests.some(({ dependencies, devDependencies }) =>
    built.some(({ name }) => JSON.stringify([dependencies, devDependencies]).includes(`"${name}"`)),
  );
}

function testsReadOutput(dir: string, script = ""): boolean {
  const files = globSync(["{test,tests,spec}/**/*.{js,cjs,mjs,ts}", "*.{test,spec}.{js,cjs,mjs,ts}"], {
    cwd: dir,
    ignore: [NO_PROJECTS],
  });
  const imports = (path: string) =>
    /(?:from |import |require\(|import\()["']\.[./]*\/(dist|build|out)\b/.test(factsOf(dir).read(path));
  return OUTPUT.test(script) || files.slice(0, 50).some(imports);
}

/** As they are typed at the top. */
function movedTo(folder: string, { checks, passedOver }: Survey): Survey {
  const enter = `cd ${/^\w[\w./-]*$/.test(folder) ? folder : quoteForPosix(folder.replace(/^-/, "./-"))}`;
  return {
    checks: checks.map(({ reporting, ...check }) => ({
      ...check,
      enter,
      reporting: reporting && {
        runner: { ...reporting.runner, report: reporting.runner.report && posix.join(folder, reporting.runner.report) },
        command: (file) => reporting.command(posix.relative(folder, file)),
      },
    })),
    passedOver: passedOver.map((line) => line.replace(" in ", ` in ${oneLine(folder)}/`)),
  };
}

/** The whole command of a check, or of its reporting form. */
export function lineOf({ enter, build, command: plain }: FoundCheck, command = plain): string {
  return [enter, build?.isNeeded && build.command, command].filter(Boolean).join(" && ");
}
