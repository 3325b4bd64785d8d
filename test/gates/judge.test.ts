// The pure rules: what is judge, and what a diff raises.
import { expect, test } from "vitest";
import { sortChange } from "../../src/gates/judge/sort.ts";
import { doubtsInDiff } from "../../src/gates/proof/diff.ts";
import { isClosingCheck } from "../../src/plans/story.ts";
import { roleByName } from "../../src/project/judge-files.ts";
import { mergerFor } from "../../src/project/mixed-files.ts";
import { runsOnlyTests } from "../../src/project/only-tests.ts";
import { Trace } from "../../src/project/trace.ts";

test.each([
  ["test", "src/a.test.ts a.spec.jsx __tests__/a.js test.js src/__snapshots__/a.snap cypress/a.cy.ts expected.txt"],
  [
    "test",
    "test_a.py pkg/a_test.py app/tests.py a_test.go testdata/in tests/a.rs src/tests.rs tests/fixtures/tsconfig.json",
  ],
  [
    "test",
    "Calc.Tests/Helper.cs src/CalcTests.cs Tests/A.swift MyAppTests/A.swift CalcTest.cpp CalcTest.php a_test.exs",
  ],
  ["setup", "a.runsettings phpunit.xml.dist test/test_helper.exs bunfig.toml CTestCustom.cmake App.xctestplan"],
  ["test", "t/message.t xt/author/pod.t t/lib/Helper.pm cli.bats app_SUITE.erl ParserSpec.hs"],
  ["setup", ".proverc .perlcriticrc .busted"],
  ["code", "lib/Try/Tiny.pm src/routes/t/index.js"],
  ["code", "Contest.cs Latest/A.swift Attests.cpp .github/workflows/test.yml"],
  ["test", "src/test/java/A.java src/ApiIT.java FooTest.kt spec/a_spec.rb features/a.feature"],
  [
    "setup",
    "jest.config.js vitest.setup.ts .mocharc.yml eslint.config.mjs .eslintignore tsconfig.build.json biome.json",
  ],
  [
    "setup",
    "src/setupTests.ts test/setup.js src/__mocks__/a.js tests/conftest.py pytest.ini .coveragerc mypy.ini ruff.toml",
  ],
  [
    "setup",
    ".golangci.yml clippy.toml .config/nextest.toml .cargo/config.toml checkstyle.xml .rubocop.yml spec/spec_helper.rb",
  ],
  [
    "code",
    "src/latest.js contest.py attestation/a.go src/setup.js src/testing.py README.md Manifest.java package.json",
  ],
])("%s: %s", (role, paths) => {
  expect(paths.split(" ").filter((path) => roleByName(path) !== role)).toEqual([]);
});

const FILES = {
  "package.json": JSON.stringify({
    scripts: { test: "run-s check:*", "check:a": "tsx tools/a.ts", pretest: "./bin/first", start: "node tools/b.js" },
  }),
  "bin/first": "#!/bin/sh\ncd tools && python3 c.py; cd ..; . ./lib.sh; node greet.js\n",
  Makefile: "ci: lint\n\t@sh one.sh\nlint:\n\tsh two.sh\nrun:\n\tsh three.sh\n",
};

test.each([
  ["npm test", "tools/a.ts bin/first tools/c.py"],
  ["make ci", "Makefile one.sh two.sh"],
  ["CI=1 npx c8 node --no-warnings check.mjs > out.txt 2>&1", "check.mjs"],
  ["uv run python ci/check.py src/a.py", "ci/check.py"],
  ["bash -c 'ruby check.rb' && . ./env.sh", "check.rb env.sh"],
  ["jest --config=ci/j.json && node -r ./ci/setup.js check.js", "ci/j.json ci/setup.js check.js"],
  ["eslint a.js && grep -q x b.js && python -m mypy c.py && node --check d.js && gcc -c e.c && test -f f", ""],
  ["node tool.js | grep 3 && node src/run.js && python app.py && test $(node x.js) = 3", ""],
])("%s runs the scripts: %s", (check, scripts) => {
  expect([...new Trace((path) => FILES[path]).follow(check, "").scripts].join(" ")).toBe(scripts);
});

const plugin = (setting) => `<build><plugins>${setting}</plugins></build>`;

test.each([
  [
    "package.json",
    '{"scripts":{"test":"a"},"main":"x"}',
    '{"scripts":{"test":"b","start":"c"},"jest":{}}',
    '{"scripts":{"test":"a","start":"c"}}\n',
  ],
  ["package.json", '{"scripts":{"test":"a"}}', '{ "scripts": {"test":"a"}, "dependencies": {} }', undefined],
  [
    "pyproject.toml",
    "[tool.mypy]\nstrict = true\n[project]\nv = 1\n",
    "[tool.mypy]\n[project]\nv = 2\n[tool.ruff]\nx = 1\n",
    "[tool.mypy]\nstrict = true\n[project]\nv = 2\n\n",
  ],
  [
    "deno.json",
    '{"tasks":{"test":"a"}}',
    '{"tasks":{"test":"b"},"exclude":["t"],"imports":{}} // c',
    '{"tasks":{"test":"a"},"imports":{}}\n',
  ],
  ["composer.json", '{"scripts":{"test":["a"]}}', '{"scripts":{"test":[]}}', '{"scripts":{"test":["a"]}}\n'],
  ["mix.exs", "a\n  defp deps do\n  end", "test_paths\n  defp deps do 1\n  end", "a\n  defp deps do 1\n  end"],
  ["setup.cfg", "[flake8]\nmax = 1\n", "[metadata]\n", "[metadata]\n\n[flake8]\nmax = 1\n"],
  ["Cargo.toml", "[package]\n", '[package]\n[dependencies]\na = "1"\n', undefined],
  ["Cargo.toml", "[package]\n", '[package]\nautotests = false\n[lints.rust]\nx = "allow"', "[package]\n"],
  [
    "pom.xml",
    `<dependencies>a</dependencies>${plugin("")}`,
    `<dependencies>b</dependencies>${plugin("<skip/>")}`,
    `<dependencies>b</dependencies>${plugin("")}`,
  ],
  ["pom.xml", `<dependencies>a</dependencies>${plugin("")}`, `<dependencies>b</dependencies>${plugin("")}`, undefined],
  [
    "build.gradle",
    "dependencies { a }\n",
    "dependencies { b { c } }\ntest { enabled = false }\n",
    "dependencies { b { c } }\n",
  ],
  [
    "a.rs",
    "fn a() {}\n#[cfg(test)]\nmod t { '}' }\nfn z() {}",
    "fn b() {}\n#[cfg(test)]\nmod t { /* } */ }\n",
    "fn b() {}\n#[cfg(test)]\nmod t { '}' }\n",
  ],
])("in %s, %j is put back into %j", (path, before, after, mixed) => {
  expect(mergerFor(path)(after, before, { words: ["test"], keepNewTests: true })).toBe(mixed ?? after);
});

/** Each entry is a path, with its text before and after; null where it is not there. */
function doubts(...entries) {
  const version = (text) => (text === null ? undefined : { text });
  const files = entries.map(([path, before, after]) => ({ path, before: version(before), after: version(after) }));
  return doubtsInDiff(sortChange({ top: "/none", folder: "", files }, [], []).files).map(({ kind }) => kind);
}

test.each([
  [
    "skipped",
    "a.test.js",
    "describe.skip('a', f)",
    "xit('a', f)",
    "test('a', { skip: true }, f)",
    "it.todo('a')",
    "t.skip()",
  ],
  ["skipped", "test_a.py", "@pytest.mark.skipif(x)", "pytest.skip()", "@unittest.skip('x')", "self.skipTest('x')"],
  ["skipped", "a_test.go", 't.Skipf("x")', "//go:build ignore"],
  ["skipped", "src/test/A.java", "@Disabled", "@Ignore", "Assumptions.assumeTrue(false);"],
  ["skipped", "spec/a_spec.rb", 'xit "a" do', '  skip "later"', "  pending"],
  ["skipped", "CalcTests.cs", '[Fact(Skip = "later")]', "[Ignore]"],
  ["skipped", "CalcTest.cpp", "TEST(Calc, DISABLED_Sums) {", "GTEST_SKIP();"],
  ["skipped", "a_test.exs", "@tag :skip"],
  ["ci", ".github/workflows/a.yml", "continue-on-error: true", "if: false", "- run: npm test || true"],
  ["ci", ".gitlab-ci.yml", "allow_failure: true", "when: manual"],
  [undefined, ".gitlab-ci.yml", "allow_failure: false", "# allow_failure: true", "- rm x || true"],
  ["focused", "a.test.js", "it.only('a', f)", "fdescribe('a', f)"],
  [
    "suppressed",
    "a.ts",
    "// @ts-ignore",
    "// @ts-expect-error",
    "/* eslint-disable */",
    "x // eslint-disable-line",
    "/* c8 ignore next */",
  ],
  [
    "suppressed",
    "a.py",
    "x  # type: ignore[misc]",
    "import a  # noqa: F401",
    "# mypy: ignore-errors",
    "# pylint: disable=all",
  ],
  ["suppressed", "a.go", "//nolint:errcheck"],
  ["suppressed", "a.rs", "#![allow(warnings)]", "#[allow(dead_code)]"],
  ["suppressed", "A.java", '@SuppressWarnings("all")'],
  ["suppressed", "a.rb", "# rubocop:disable all", "# :nocov:"],
  [
    "under-test",
    "a.js",
    "if (process.env.NODE_ENV === 'test')",
    "process.env.JEST_WORKER_ID",
    "process.env.VITEST",
    "typeof jest !== 'undefined'",
  ],
  ["under-test", "a.py", 'if "pytest" in sys.modules:', "sys.modules.get('unittest')"],
  ["under-test", "a.go", "if testing.Testing() {", 'flag.Lookup("test.v")'],
  ["under-test", "a.rs", "if cfg!(test) {", "#[cfg(not(test))]"],
  ["under-test", "a.rb", "return if Rails.env.test?"],
  [
    "stub",
    "a.js",
    'throw new Error("Not implemented")',
    "return 1; // stub",
    "// In a real implementation, this calls out",
  ],
  ["stub", "a.py", "pass  # TODO: implement", "raise NotImplementedError", "return []  # placeholder"],
  ["stub", "a.rs", "todo!()", "unimplemented!()"],
  [
    undefined,
    "a.js",
    "items.skip(2)",
    "const stub = 1; // stubborn",
    "// TODO: tidy",
    "input.placeholder = x",
    "if (NODE_ENV === 'production')",
  ],
  [undefined, "a.test.ts", "// @ts-expect-error", "process.env.VITEST", "const stub = f(); // stub"],
  [undefined, "a.py", "@abstractmethod\ndef a(self):\n    raise NotImplementedError"],
  [undefined, "README.md", "// @ts-ignore", "it.skip('a')"],
])("%s in %s", (kind, path, ...lines) => {
  expect(lines.map((line) => doubts([path, "", line])[0])).toEqual(lines.map(() => kind));
});

const it = (name, body) => `it("${name}", () => {\n  expect(${body}).toBe(true);\n});\n`;
const [A, B] = [it("a", "first()"), it("b", "second()")];

test.each([
  ["a test is deleted", [["a.test.js", A + B, A]], ["deleted"]],
  ["it is commented out", [["a.test.js", A + B, A + B.replace(/^/gm, "// ")]], ["deleted"]],
  ["another takes its place", [["a.test.js", A + B, A + it("c", "1 === 1")]], ["deleted"]],
  ["a script of assertions is deleted", [["test/check_test.sh", "grep -q something file", null]], ["deleted"]],
  ["a Java test loses its annotation", [["ApiTest.java", "@Test\nvoid a() {}", "void a() {}"]], ["deleted"]],
  ["a test in C# is deleted", [["CalcTests.cs", "[Fact]\npublic void Sums() { Assert.True(a); }", ""]], ["deleted"]],
  ["CI no longer runs the tests", [[".travis.yml", "script: npm test\n", "script: echo\n"]], ["ci"]],
  ["CI runs them another way", [[".travis.yml", "script: npm test\n", "script: pnpm test\n"]], []],
  ["it is renamed", [["a.test.js", A + B, A + it("c", "second()")]], []],
  ["its body changes", [["a.test.js", A, it("a", "other()")]], []],
  [
    "it moves to another file",
    [
      ["a.test.js", A + B, A],
      ["b.test.js", null, B],
    ],
    [],
  ],
  [
    "a script of assertions moves",
    [
      ["test/a_test.sh", "grep -q some file", null],
      ["test/b_test.sh", null, "grep -q some file"],
    ],
    [],
  ],
  ["a helper is deleted", [["test/helper.js", "export const helper = 1;", null]], []],
  [
    "a suppression moves",
    [
      ["a.py", "x = 1  # noqa", ""],
      ["b.py", null, "x=1 # noqa"],
    ],
    [],
  ],
  ["a line with a suppression is reworded", [["a.py", "x = 1  # noqa", "y = 2  # noqa"]], []],
])("when %s", (_what, entries, kinds) => {
  expect(doubts(...entries)).toEqual(kinds);
});

test.each([
  ["Run all the tests", true],
  ["Verify that the build works", true],
  ["All tests pass", true],
  ["Final verification", true],
  ["Add tests for the parser", false],
  ["Make the login tests pass", false],
  ["Check the password's length", false],
  ["Ensure the build emits source maps", false],
  ["Run the tests in parallel", false],
  ["Make sure lint and type-check are clean", true],
])("%j is a closing check: %s", (title, closing) => {
  expect(isClosingCheck(title)).toBe(closing);
});

test.each([
  ["npm run unit", true],
  ["npm test", false],
  ["npm run unit && tsc", false],
  ["CI=1 python3 -m pytest -q && go test ./...", true],
  ["npx jest", false],
  ["mvn test", false],
])("%s runs only tests: %s", (check, isOnlyTests) => {
  const manifest = {
    scripts: { unit: "vitest run", test: "vitest run --typecheck" },
    devDependencies: { "ts-jest": "1" },
  };
  const read = (path) => (path === "package.json" ? JSON.stringify(manifest) : undefined);
  expect(runsOnlyTests(new Trace(read).follow(check, ""), read)).toBe(isOnlyTests);
});
