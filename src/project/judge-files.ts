import { isLitter } from "../common/platform.ts";
import { isCache } from "./file-kinds.ts";
import { LANGUAGES, languageOf } from "./languages.ts";
import { anyOf, file, folder } from "./patterns.ts";

// What a file is to the proof, by its name.

/** Tests and their data may be added freely. Set-up and configuration change how every test runs. */
export type Role = "test" | "setup" | "code";

const FIXTURES = anyOf(
  folder("testdata|test[_-]data|(__)?fixtures?(__)?|(__)?snapshots(__)?|goldens?|cassettes"),
  String.raw`\.(snap|golden|expected|approved|ambr)(\.\w+)?$`,
  file("(expected|golden)([._-][^/]*)?"),
);

const TESTS = anyOf(
  folder("[Tt]ests?|specs?|e2e|step_definitions|([Ii]ntegration|[Uu]nit|[Ff]unctional)[_-]?[Tt]ests?"),
  String.raw`[._-](test|spec|unittest)s?(-d)?\.\w+$|\.feature$`,
  file(String.raw`test[_.-][^/]*|tests\.\w+`),
  ...LANGUAGES.flatMap(({ tests = [] }) => tests),
);

const SETUP = anyOf(
  String.raw`(^|/)(tests?|specs?|__tests__)/(.*/)?_?(setup|bootstrap|hooks)\.\w+$`,
  file(String.raw`\.?codecov\.ya?ml|\.pre-commit-config\.yaml|[Jj]ustfile|Taskfile\.ya?ml`),
  ...LANGUAGES.flatMap(({ setup = [] }) => setup),
);

/** What tools leave behind besides caches, in a project that does not ignore it. */
const RESIDUE = anyOf(
  folder(String.raw`node_modules|\.?venv|lcov-report`),
  "(^|/)target/(debug|release|tmp|classes|test-classes|surefire-reports)/",
);

/** Manifests name the dependencies that are installed. */
const MANIFEST = anyOf(
  file(String.raw`\.gitignore|\.gitattributes|[^/]*\.lock`),
  ...LANGUAGES.flatMap(({ manifests = [] }) => manifests),
);

const CI = anyOf(
  folder(String.raw`\.github/(workflows|actions)|\.(gitea|forgejo)/workflows|\.gitlab/ci`),
  folder(String.raw`\.(circleci|buildkite|woodpecker|semaphore|teamcity|azure-pipelines)`),
  file(String.raw`[\w.-]*(gitlab-ci|azure-pipelines[\w.-]*|bitbucket-pipelines)\.ya?ml|Jenkinsfile[^/]*`),
  file(String.raw`\.?(travis|drone|appveyor|cirrus|woodpecker|cloudbuild|buildspec)\.ya?ml`),
);

const MAKEFILE = anyOf(file(String.raw`(GNUm|[Mm])akefile(\.\w+)?|[^/]+\.(mk|mak|make)`));

export function roleByName(path: string): Role {
  // A fixture may be a whole project, with configuration of its own.
  if (FIXTURES.test(path)) return "test";
  if (SETUP.test(path)) return "setup";
  return TESTS.test(path) && !CI.test(path) ? "test" : "code";
}

export const isFixture = (path: string): boolean => FIXTURES.test(path);
export const isResidue = (path: string): boolean => RESIDUE.test(path) || isCache(path) || isLitter(path);
export const isManifest = (path: string): boolean => MANIFEST.test(path);
export const isCiFile = (path: string): boolean => CI.test(path) && !isFixture(path);
export const isMakefile = (path: string): boolean => MAKEFILE.test(path);

/** Written by people, in a language that we know. */
export function isSource(path: string): boolean {
  return !!languageOf(path) && !/(^|\/)(vendor|third_party|dist)\/|\.min\.js$/.test(path);
}
