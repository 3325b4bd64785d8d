import { isLitter } from "../common/platform.ts";
import { isCache } from "./file-kinds.ts";

// The usual names of the files that judge a project, in JavaScript, Python, Go, Rust, Java and Ruby.

/** Tests and their data may be added freely. Set-up and configuration change how every test runs. */
export type Role = "test" | "setup" | "code";

const anyOf = (...patterns: string[]) => new RegExp(patterns.join("|"));
const folder = (names: string) => `(^|/)(${names})/`;
const file = (names: string) => `(^|/)(${names})$`;

const FIXTURES = anyOf(
  folder("testdata|test[_-]data|(__)?fixtures?(__)?|(__)?snapshots(__)?|goldens?|cassettes"),
  String.raw`\.(snap|golden|expected|approved|ambr)(\.\w+)?$`,
  file("(expected|golden)([._-][^/]*)?"),
);

const TESTS = anyOf(
  folder(
    "tests?|specs?|__tests?__|e2e|cypress|step_definitions|(integration|unit|functional)[_-]?[Tt]ests?|testFixtures",
  ),
  String.raw`[._-](test|spec|unittest)s?(-d)?\.\w+$|\.(cy|e2e)\.\w+$|\.feature$`,
  String.raw`[a-z\d](Tests?|IT|Spec|TestCase)\.(java|kt|scala|groovy)$`,
  file(String.raw`test[_.-][^/]*|tests\.\w+`),
);

const JS_TOOLS = "vitest|vite|jest|playwright|karma|cypress|ava|wdio|babel|eslint|prettier|stylelint|nyc|c8|stryker|xo";

const SETUP = anyOf(
  // JavaScript
  file(String.raw`(${JS_TOOLS})([.-][\w-]+)?[.-](config|conf|workspace|setup|preset)([.-][\w.-]+)?`),
  file(String.raw`\.(mocha|eslint|prettier|stylelint|babel|nyc|c8|tap|swc|jshint|oxlint|npm)rc(\.\w+)?`),
  file(String.raw`\.(eslint|prettier|stylelint)ignore|[tj]sconfig[\w.-]*\.json|biome\.jsonc?|\.flowconfig|turbo\.json`),
  file(String.raw`mocha\.opts|jasmine\.json|bunfig\.toml`),
  file(String.raw`(setup[_-]?[Tt]ests?|tests?[._-]?[Ss]etup|global[._-]?([Ss]etup|[Tt]eardown))\.\w+`),
  String.raw`(^|/)(tests?|specs?|__tests__)/(.*/)?_?(setup|bootstrap|hooks)\.\w+$`,
  folder("__mocks__"),
  // Python
  file(
    String.raw`conftest\.py|(site|user)customize\.py|\.?pytest\.(ini|toml)|tox\.(ini|toml)|noxfile\.py|\.coveragerc`,
  ),
  file(String.raw`\.?mypy\.ini|pyrightconfig\.json|\.?ruff\.toml|\.flake8|\.?pylintrc|\.pre-commit-config\.yaml`),
  // Go and Rust
  file(String.raw`\.golangci\.\w+|staticcheck\.conf|\.testcoverage\.ya?ml`),
  file(String.raw`\.?(clippy|rustfmt|tarpaulin)\.toml|nextest\.toml|\.cargo/config(\.toml)?`),
  // Java
  file(String.raw`(checkstyle|pmd|spotbugs|testng)[\w-]*\.xml|junit-platform\.properties|\.mvn/\w+\.config`),
  // Ruby
  file(String.raw`\.rspec|\.simplecov|\.rubocop[\w-]*\.yml|\.standard\.yml|(spec|test|rails)_helper\.rb|Rakefile`),
  folder("spec/support"),
  // Any language
  file(String.raw`\.?codecov\.ya?ml|phpunit\.xml[^/]*|[Jj]ustfile|Taskfile\.ya?ml`),
);

/** What tools leave behind besides caches, in a project that does not ignore it. */
const RESIDUE = anyOf(
  folder(String.raw`node_modules|\.?venv|lcov-report`),
  "(^|/)target/(debug|release|tmp|classes|test-classes|surefire-reports)/",
);

const SOURCE =
  /\.([cm]?[jt]sx?|vue|svelte|astro|pyi?|go|rs|java|kts?|scala|groovy|rb|sh|bash|c|cc|cpp|h|hpp|cs|php|swift)$/;

/** Manifests name the dependencies that are installed. */
const MANIFEST = anyOf(
  file(String.raw`package(-lock)?\.json|(pnpm-lock|pnpm-workspace)\.yaml|go\.(mod|sum|work)|(Cargo|pyproject)\.toml`),
  file(String.raw`setup\.(py|cfg)|requirements[\w.-]*\.txt|Pipfile|Gemfile|pom\.xml|\.gitignore|\.gitattributes`),
  String.raw`\.(lock|gemspec|gradle(\.kts)?)$`,
);

export function roleByName(path: string): Role {
  // A fixture may be a whole project, with configuration of its own.
  if (FIXTURES.test(path)) return "test";
  if (SETUP.test(path)) return "setup";
  return TESTS.test(path) ? "test" : "code";
}

export const isFixture = (path: string): boolean => FIXTURES.test(path);
export const isResidue = (path: string): boolean => RESIDUE.test(path) || isCache(path) || isLitter(path);
export const isManifest = (path: string): boolean => MANIFEST.test(path);

/** Written by people, in a language that we know. */
export function isSource(path: string): boolean {
  return SOURCE.test(path) && !/(^|\/)(vendor|third_party|dist)\/|\.min\.js$/.test(path);
}
