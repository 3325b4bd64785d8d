// ralph init and --junit, through each real test runner.
import { symlinkSync } from "node:fs";
import { dirname } from "node:path";
import { expect } from "vitest";
import { which } from "../../src/process/which.ts";
import { needs } from "../support/needs.ts";
import { CLAIM, Project, ROOT } from "../support/project.ts";

const FILE = "test/a.test.js";
const js = (imports) => `${imports}
const sum = require("../sum.js");
describe("sum", () => {
  it("adds", () => { if (sum(1, 2) !== 3) throw new Error("wrong"); });
  it("exists", () => {});
});
`;
const node = (script, imports = "", modules = "test/hosts/runners") => ({
  program: "node",
  modules,
  files: {
    "package.json": { scripts: { test: script } },
    "sum.js": "module.exports = (a, b) => a - b;",
    [FILE]: js(imports),
  },
  code: "sum.js",
  tests: FILE,
});
const JAVA = {
  code: "src/main/java/Sum.java",
  tests: "src/test/java/SumTest.java",
  files: {
    "src/main/java/Sum.java": "class Sum { static int of(int a, int b) { return a - b; } }",
    "src/test/java/SumTest.java": `public class SumTest {
  @org.junit.Test public void adds() { org.junit.Assert.assertEquals(3, Sum.of(1, 2)); }
  @org.junit.Test public void exists() {}
}`,
  },
};
const plugin = (name, version) =>
  `<plugin><artifactId>maven-${name}-plugin</artifactId><version>${version}</version></plugin>`;

/** In each, "adds" fails until a minus in the code is a plus. */
const PROJECTS = {
  vitest: node("vitest run --globals", "", "."),
  jest: node("jest"),
  mocha: node("mocha"),
  "node --test": node("node --test test/", 'const { describe, it } = require("node:test");'),
  pytest: {
    program: "pytest-3",
    code: "total.py",
    tests: "test_a.py",
    files: {
      "total.py": "def total(a, b): return a - b\n",
      "test_a.py": "from total import total\ndef test_adds(): assert total(1, 2) == 3\ndef test_exists(): pass\n",
    },
  },
  Go: {
    program: "gotestsum",
    code: "sum.go",
    tests: "sum_test.go",
    files: {
      "go.mod": "module m\ngo 1.19\n",
      "sum.go": "package m\nfunc Sum(a, b int) int { return a - b }\n",
      "sum_test.go":
        'package m\nimport "testing"\nfunc Test_adds(t *testing.T) { if Sum(1, 2) != 3 { t.Fail() } }\nfunc Test_exists(t *testing.T) {}\n',
    },
  },
  Cargo: {
    program: "cargo-nextest",
    code: "src/lib.rs",
    tests: "tests/a.rs",
    files: {
      "Cargo.toml": '[package]\nname = "m"\nversion = "0.1.0"\nedition = "2021"\n',
      ".config/nextest.toml": '[profile.default]\njunit.path = "junit.xml"\ntest-threads = 1\n',
      "src/lib.rs": "pub fn sum(a: i32, b: i32) -> i32 { a - b }\n",
      "tests/a.rs": "#[test] fn adds() { assert_eq!(m::sum(1, 2), 3) }\n#[test] fn exists() {}\n",
    },
  },
  Maven: {
    ...JAVA,
    program: "mvn",
    files: {
      ...JAVA.files,
      // Debian's own repository, so that nothing is fetched.
      ".mvn/maven.config": "--offline\n-Dmaven.repo.local=/usr/share/maven-repo\n",
      "pom.xml": `<project><modelVersion>4.0.0</modelVersion><groupId>m</groupId><artifactId>m</artifactId><version>1</version>
<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>
<build><plugins>${plugin("resources", "3.3.0")}${plugin("compiler", "3.10.1")}${plugin("surefire", "2.22.3")}</plugins></build></project>`,
    },
  },
  Gradle: {
    ...JAVA,
    program: "gradle",
    files: {
      ...JAVA.files,
      "settings.gradle": "rootProject.name = 'm'\n",
      "build.gradle":
        "apply plugin: 'java'\ndependencies { testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar') }\n",
    },
  },
  RSpec: {
    program: "rspec",
    code: "sum.rb",
    tests: "spec/a_spec.rb",
    files: {
      ".rspec": "",
      "sum.rb": "def sum(a, b) = a - b\n",
      "spec/a_spec.rb":
        'require "./sum"\ndescribe("sum") do\n  it("adds") { expect(sum(1, 2)).to eq 3 }\n  it("exists") {}\n  it { expect(1).not_to eq Object.new }\nend\n',
    },
  },
};

function projectOf(name, more) {
  const { files, modules, program } = PROJECTS[name];
  const ignored = "node_modules\ntarget\nbuild\n.gradle\n__pycache__\n.pytest_cache\nCargo.lock\n";
  const project = new Project({ ".gitignore": ignored, ...files, ...more });
  if (modules) symlinkSync(`${ROOT}/${modules}/node_modules`, project.path("node_modules"));
  const folders = [program, ...(name === "Cargo" ? ["cargo"] : [])].map((each) => dirname(which(each)));
  const { RUSTUP_HOME = `${process.env.HOME}/.rustup` } = process.env;
  Object.assign(project.env, { PATH: [project.bin, ...folders, project.env.PATH].join(":"), RUSTUP_HOME });
  // A fix of the same size, within the same second, would not be seen.
  project.env.PYTHONDONTWRITEBYTECODE = "1";
  return project;
}

for (const [name, { program, code, tests }] of Object.entries(PROJECTS)) {
  needs(program)(
    `${name}: after init, a bare loop asks about a deleted test, and proves a fix with a renamed one`,
    async () => {
      const project = projectOf(name);
      const init = await project.ralph("init");
      expect(init.code).toBe(0);
      expect(init.text).toMatch(/tests fails \([23] tests, 1 failing\)/);
      expect(project.sh("git status --porcelain")).toBe("?? .claude/");

      const fix = `git checkout -q ${tests}; sed -i 's/a - b/a + b/' ${code}; sed -i s/exists/lives/ ${tests}`;
      const agent = project.agent(`sed -i /adds/d ${tests}; ${CLAIM}`, fix, CLAIM);
      const { text } = await project.ralph("run", "Go", agent, "--max-iterations", "3");
      expect(project.prompts[1]).toMatch(/(a test is gone:|the report no longer has) .*adds/);
      expect(text).toMatch(
        /completed: proved[\s\S]*adds` failed before and passes now[\s\S]*1 renamed or moved[\s\S]*2 files changed \(\+2 −2\)/,
      );
    },
    240_000,
  );
}

const JEST = "npx jest --reporters=default --reporters=jest-junit";
const PANIC = 'package m\nimport "testing"\nfunc Test_a(t *testing.T) { panic("no") }\n';
for (const [name, check, more, fix, report = "junit.xml"] of [
  ["pytest", "pytest-3 --junitxml=junit.xml", { "test_b.py": "import gone" }, "--continue-on-collection-errors"],
  ["pytest", "pytest-3 --junitxml=junit.xml", { "pytest.ini": "[pytest]\naddopts = -x" }, "--maxfail=0"],
  ["Cargo", "cargo nextest run", {}, "--no-fail-fast", "target/nextest/default/junit.xml"],
  ["Go", "gotestsum --junitfile junit.xml", { "a_test.go": PANIC }, "A panic"],
  ["jest", JEST, { "test/b.test.js": 'require("./gone")' }, "JEST_JUNIT_REPORT_TEST_SUITE_ERRORS=true"],
  ["mocha", "npx mocha -b -R xunit -O output=junit.xml", {}, "Take out --bail"],
]) {
  needs(PROJECTS[name].program)(
    `${name}: a run that stops early excuses nothing, and the start names ${fix}`,
    async () => {
      const project = projectOf(name, more);
      const flags = ["--verify", check, "--junit", report, "--known-failures", "--max-iterations", "1"];
      const { code, text } = await project.ralph("run", "Go", project.agent(`touch made; ${CLAIM}`), flags);
      expect(code).toBe(1);
      expect(text.split("Iteration 1")[0]).toContain(fix);
    },
  );
}

for (const [what, name, more, work] of [
  ["a new first describe", "jest", {}, `sed -i '1a describe("first", () => it("is new", () => {}));' ${FILE}`],
  [
    "a failing hook that is fixed",
    "mocha",
    { "test/b.js": 'describe("b", () => { before(() => require("../later.js")); it("runs", () => {}); });' },
    "touch later.js",
  ],
  [
    "a row put into a table",
    "pytest",
    {
      "test_b.py":
        'import pytest\n@pytest.mark.parametrize("n, row", enumerate([[1],\n[2], [3]]))\ndef test_row(n, row): pass\n',
    },
    "sed -i 's/^\\[2]/[7], [2]/' test_b.py; git mv test_a.py test_moved.py",
  ],
]) {
  needs(PROJECTS[name].program)(`${name}: ${what} is accepted`, async () => {
    const project = projectOf(name, more);
    await project.ralph("init");
    const agent = project.agent(`sed -i 's/a - b/a + b/' ${PROJECTS[name].code}; ${work}; ${CLAIM}`);
    expect((await project.ralph("run", "Go", agent, "--max-iterations", "1")).text).toContain("completed: proved");
  });
}

needs("gotestsum")("Go: a test that passes when it is run again has passed", async () => {
  const flaky =
    'package m\nimport ("testing"; "os")\nfunc Test_once(t *testing.T) { if os.Remove("mark") != nil { os.Create("mark"); t.Fail() } }\n';
  const project = projectOf("Go", { "sum_test.go": flaky });
  const check = "gotestsum --junitfile junit.xml --rerun-fails --packages ./... -- -count=1";
  const flags = ["--verify", check, "--junit", "junit.xml", "--max-iterations", "1"];
  expect((await project.ralph("run", "Go", project.agent(`touch made; ${CLAIM}`), flags)).text).toContain(
    "✓ tests: 1 ran",
  );
});
