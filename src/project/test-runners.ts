import type { ProjectFacts } from "./facts.ts";
import { scriptsIn, scriptsOf } from "./scripts.ts";

// Every test runner that we know. `ralph init`, the permissions, the hints of --junit and docs/reference/runners.md all read this.

/** A run of a check that failed. */
export interface FailedRun {
  /** The check, and the package scripts behind it. */
  command: string;
  output: string;
  /** The report lists a file or a hook in place of its tests. */
  hasStandIn: boolean;
}

export interface TestRunner {
  name: string;
  /** The words that start it, as a pattern. */
  program: string;
  /** The runner is started through a package script, or by npx. */
  isPackage?: boolean;
  /** It may run any plugin along with the tests. */
  isBuildTool?: boolean;
  /** How it is usually started. */
  usual: string;
  /** How this project starts it, if the project has it. Package scripts are looked at first. */
  find(project: ProjectFacts): string | undefined;
  /** The same command, made to write a report. */
  reporting(command: string, file: string): string;
  /** Where it writes, if it cannot be told. */
  report?: string;
  /** What a report needs besides. */
  needs?: string;
  /** The runner leaves a report alone when nothing has changed, and says so like this. */
  keepsReports?: RegExp;
  /** Signs that a run ended before all its tests, each with the fix. */
  stops: [shows: (run: FailedRun) => boolean, fix: string][];
}

const prints = (sign: RegExp) => (run: FailedRun) => sign.test(run.output);
const isGiven = (program: string, flag: string) => (run: FailedRun) =>
  new RegExp(String.raw`\b${program}\b[^;&|\n]* (${flag})(?![\w-]|[= ]0)`).test(run.command);
const installed = (name: string, command: string) => (project: ProjectFacts) =>
  project.has(`node_modules/${name}`) && project.read("package.json").includes(`"${name}"`) ? command : undefined;
const wrapper = (project: ProjectFacts, own: string, usual: string) => (project.has(own) ? `./${own}` : usual);

const JS_TESTS = "**/*[._]{test,spec}.{js,jsx,ts,tsx}";
const CMAKE = "cmake -S . -B build && cmake --build build && ctest --test-dir build --output-on-failure";

export const TEST_RUNNERS: TestRunner[] = [
  {
    name: "vitest",
    program: "vitest",
    isPackage: true,
    usual: "npx vitest run",
    find: installed("vitest", "npx vitest run"),
    reporting: (command, file) => `${command} --reporter=default --reporter=junit --outputFile.junit=${file}`,
    stops: [[isGiven("vitest", "--bail"), "Take out --bail"]],
  },
  {
    name: "jest",
    program: "jest",
    isPackage: true,
    usual: "npx jest",
    find: installed("jest", "npx jest"),
    reporting: (command, file) =>
      `JEST_JUNIT_REPORT_TEST_SUITE_ERRORS=true JEST_JUNIT_OUTPUT_FILE=${file} ${command} --reporters=default --reporters=jest-junit`,
    needs: "npm install -D jest-junit",
    stops: [
      [isGiven("jest", "--bail|-b"), "Take out --bail"],
      [prints(/^Test Suites:(?!.*skipped).* \d+ of \d+ total/m), "Add --bail=0"],
      [mayHideJestFile, "Set JEST_JUNIT_REPORT_TEST_SUITE_ERRORS=true, so that a file that cannot load is reported"],
    ],
  },
  {
    name: "mocha",
    program: "mocha",
    isPackage: true,
    usual: "npx mocha",
    find: installed("mocha", "npx mocha"),
    reporting: (command, file) => `${command} --reporter xunit --reporter-option output=${file}`,
    stops: [[isGiven("mocha", "--bail|-b"), "Take out --bail"]],
  },
  {
    name: "node --test",
    program: "(?:node|tsx)(?: --\\S+(?: [a-z]+)?)*? --test",
    usual: "node --test",
    find: (project) => /^node( [^;&|]*)? --test\b[^;&|]*$/.exec(scriptsOf(project).test ?? "")?.[0],
    reporting: (command, file) =>
      command.replace(
        / --test(?= |$)/,
        `$& --test-reporter=spec --test-reporter-destination=stdout --test-reporter=junit --test-reporter-destination=${file}`,
      ),
    stops: [],
  },
  {
    name: "Bun",
    program: "bun test",
    usual: "bun test",
    find: (project) =>
      project.has("bun.lock", "bun.lockb", "bunfig.toml") && project.has(JS_TESTS) ? "bun test" : undefined,
    reporting: (command, file) => `${command} --reporter=junit --reporter-outfile=${file}`,
    stops: [[isGiven("bun", "--bail"), "Take out --bail"]],
  },
  {
    name: "Deno",
    program: "deno test",
    usual: "deno test -A",
    find: findDeno,
    reporting: (command, file) => command.replace("deno test", `deno test --junit-path=${file}`),
    stops: [[isGiven("deno", "--fail-fast"), "Take out --fail-fast"]],
  },
  {
    name: "pytest",
    program: "pytest(?:-3)?",
    usual: "pytest",
    find: findPytest,
    reporting: (command, file) => `${command} --junitxml=${file} --continue-on-collection-errors --maxfail=0`,
    stops: [
      [prints(/Interrupted: \d+ errors? during collection/), "Add --continue-on-collection-errors"],
      [prints(/stopping after \d+ failures/), "Add --maxfail=0, which undoes -x"],
      [
        (run) => isGiven("pytest", "-[a-z]*x[a-z]*|--maxfail")(run) && !/--maxfail[= ]0/.test(run.command),
        "Take out -x, or add --maxfail=0",
      ],
    ],
  },
  {
    name: "Go",
    program: "go test|gotestsum",
    usual: "go test ./...",
    find: (project) => (project.has("go.mod") ? "go test ./..." : undefined),
    reporting: (_command, file) => `gotestsum --junitfile ${file} ./...`,
    needs: "go install gotest.tools/gotestsum@latest",
    stops: [
      [prints(/^\s*panic: /m), "A panic ends its package's tests. Fix it first, or add -skip with that test's name"],
      [(run) => /^DONE .*\d+ errors? in/m.test(run.output) && !run.hasStandIn, "Fix the package that does not compile"],
      [isGiven("(go test|gotestsum)", "-failfast|--max-fails"), "Take out -failfast"],
    ],
  },
  {
    name: "Cargo",
    program: "cargo (?:test|nextest run)",
    usual: "cargo test",
    find: (project) => (project.has("Cargo.toml") ? "cargo test" : undefined),
    reporting: () => "cargo nextest run --no-fail-fast",
    report: "target/nextest/default/junit.xml",
    needs: 'cargo-nextest, and junit.path = "junit.xml" under [profile.default] in .config/nextest.toml',
    stops: [[prints(/tests? (was|were) not run due to/), "Add --no-fail-fast"]],
  },
  {
    name: "Maven",
    program: "mvnw?(?: -\\S+)* (?:test|verify)",
    isBuildTool: true,
    usual: "mvn -B test",
    find: (project) => (project.has("pom.xml") ? `${wrapper(project, "mvnw", "mvn")} -B test` : undefined),
    reporting: (command) => command,
    report: "**/target/surefire-reports/TEST-*.xml",
    stops: [[prints(/^\[INFO\] .*\. SKIPPED/m), "Add -Dmaven.test.failure.ignore=true"]],
  },
  {
    name: "Gradle",
    program: "gradlew?(?: -\\S+)* (?:test|check|build)",
    isBuildTool: true,
    usual: "./gradlew test --continue",
    find: (project) =>
      project.has("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
        ? `${wrapper(project, "gradlew", "gradle")} test --continue`
        : undefined,
    reporting: (command) => command,
    report: "**/build/test-results/test/*.xml",
    keepsReports: /:\w*[Tt]est UP-TO-DATE/,
    stops: [
      [isGiven("gradlew?", "--fail-fast"), "Take out --fail-fast"],
      [(run) => /\w:test FAILED/.test(run.output) && !run.command.includes("--continue"), "Add --continue"],
    ],
  },
  {
    name: ".NET",
    program: "dotnet test",
    isBuildTool: true,
    usual: "dotnet test",
    find: (project) => (project.has("*.{sln,slnx,csproj,fsproj}") ? "dotnet test" : undefined),
    reporting: (command) => `${command} --logger junit`,
    report: "**/TestResults/TestResults.xml",
    needs: "the package JunitXml.TestLogger in each test project",
    stops: [],
  },
  {
    name: "CMake",
    program: "ctest",
    usual: CMAKE,
    find: (project) => (/enable_testing|include\(CTest\)/i.test(project.read("CMakeLists.txt")) ? CMAKE : undefined),
    // The path is from the build folder.
    reporting: (command) => `${command} --output-junit junit.xml`,
    report: "build/junit.xml",
    needs: "CMake 3.21",
    stops: [[isGiven("ctest", "--stop-on-failure"), "Take out --stop-on-failure"]],
  },
  {
    name: "RSpec",
    program: "rspec",
    usual: "bundle exec rspec",
    find: (project) =>
      project.has(".rspec", "spec/spec_helper.rb") ? `${project.has("Gemfile") ? "bundle exec " : ""}rspec` : undefined,
    reporting: (command, file) => `${command} --format progress --format RspecJunitFormatter --out ${file}`,
    needs: "the gem rspec_junit_formatter",
    stops: [
      [isGiven("rspec", "--fail-fast"), "Take out --fail-fast"],
      [prints(/errors? occurred outside of examples/), "Fix the file that cannot load"],
    ],
  },
];

/** With no summary of its own to go by, jest may have left a file out. */
function mayHideJestFile({ command, output, hasStandIn }: FailedRun): boolean {
  const isSilent = /\bjest\b/.test(command) && !/^Test Suites:/m.test(output) && !command.includes("SUITE_ERRORS=true");
  return !hasStandIn && (isSilent || output.includes("Test suite failed to run"));
}

/** A task has the permissions that the tests need. */
function findDeno(project: ProjectFacts): string | undefined {
  if (!project.has("deno.json", "deno.jsonc")) return undefined;
  const { test } = scriptsIn(project.read("deno.json") || project.read("deno.jsonc"));
  if (!test) return "deno test -A";
  return /^deno test[^;&|]*$/.test(test) && !test.includes("--watch") ? test : "deno task test";
}

function findPytest(project: ProjectFacts): string | undefined {
  const manifests = ["pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt"];
  const isNamed = manifests.some((path) => project.read(path).includes("pytest"));
  const hasTests = project.has("pytest.ini", "conftest.py", "{test,tests}/**/{test_*,*_test,conftest}.py", "test_*.py");
  if (!isNamed && !hasTests) return undefined;
  if (project.has("uv.lock")) return "uv run pytest";
  const own = [".venv/bin/pytest", "venv/bin/pytest"].find((path) => project.has(path));
  if (own) return own;
  if (project.has("poetry.lock")) return "poetry run pytest";
  return ["pytest", "pytest-3"].find(project.isOnPath) ?? "python3 -m pytest";
}

const LAUNCHER = String.raw`(?:\w+=\S+|npx|bunx|yarn|(?:pnpm|bundle)(?: exec)?|(?:uv|poetry|pipenv) run|\S*python[\d.]* -m) `;

/** The test runners that some shell text starts, each with the words that start it. */
export function runnersIn(text: string): { runner: TestRunner; start: string }[] {
  return TEST_RUNNERS.flatMap((runner) => {
    const pattern = new RegExp(String.raw`(?<=^|[\s;&|(])(?:${LAUNCHER})*(?:\S*/)?(?:${runner.program})(?=$|[\s;&|)])`);
    const [start] = pattern.exec(text.slice(0, 2000)) ?? [];
    return start ? { runner, start } : [];
  });
}
