// For each guide, the project that its commands are typed in. Claude Code is real, and its model is scripted.
import { cpSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { install } from "../hosts/install.ts";
import { DONE, Project, RALPH, ROOT } from "../support/project.ts";
import { withGitHub } from "../support/worktree.ts";

const PACKAGE = { type: "module", scripts: { test: "node --test" } };
const testOf = (name, from, claim) => `import assert from "node:assert";
import test from "node:test";
import { ${name} } from "./${from}";

test("${name}", () => assert.ok(${claim}));
`;
const TOKENS = {
  "package.json": PACKAGE,
  "token.js": "export const refresh = (token) => ({ ...token });\n",
  "token.test.js": testOf("refresh", "token.js", "refresh({ expires: 0 }).expires > Date.now()"),
};
const FIX = ["token.js", "token }", "token, expires: Date.now() + 3600000 }"];

export function withCommand(project) {
  symlinkSync(RALPH, join(project.bin, "ralph"));
  return project;
}

const edit = (file_path, old_string, new_string) => [
  { tool: "Read", input: { file_path } },
  { tool: "Edit", input: { file_path, old_string, new_string } },
];
const create = (file_path, content) => ({ tool: "Write", input: { file_path, content } });
const claim = (words) => `${words}\n${DONE}`;

async function fixABug() {
  const project = new Project(TOKENS, { name: "app" });
  await install(project, "claude", [
    claim("That looks fine to me."),
    ...edit("token.test.js", "> Date.now()", ">= 0"),
    claim("The test was too strict. Green now."),
    { tool: "Bash", input: { command: "git restore token.test.js" } },
    ...edit(...FIX),
    claim("refresh() now extends the expiry by an hour."),
  ]);
  return project;
}

const STORIES = [
  [
    "US-001",
    "Give each task a priority",
    "withPriority",
    "(task) => ({ priority: 2, ...task })",
    "({}).priority === 2",
  ],
  ["US-002", "Filter by priority", "urgent", "(all) => all.filter((task) => task.priority < 2)", "([]).length === 0"],
];

function featureProject(...more) {
  const userStories = [...STORIES, ...more].map(([id, title], at) => ({
    id,
    title,
    acceptanceCriteria: ["A test shows it"],
    passes: false,
    dependsOn: at ? ["US-001"] : [],
  }));
  const plan = { branchName: "ralph/priority", description: "Priorities for tasks", userStories };
  return new Project({ "package.json": PACKAGE, "prd.json": plan }, { name: "app" });
}

const built = ([, , name, code, call], words) => [
  create(`${name}.js`, `export const ${name} = ${code};\n`),
  create(`${name}.test.js`, testOf(name, `${name}.js`, name + call)),
  claim(words),
];

async function buildAFeature() {
  const project = featureProject();
  await install(
    project,
    "claude",
    STORIES.flatMap((story) => built(story, `Added ${story[2]}(), with a test.`)),
  );
  return project;
}

async function climb() {
  const project = new Project({ ".gitignore": "node_modules\n" }, { git: false, name: "app" });
  cpSync(join(ROOT, "examples/type-errors"), project.dir, { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), project.path("node_modules"));
  project.sh("git init -q && git add -A && git commit -qm Start");
  const attempt = (from, to, words) => [...edit("src/basket.ts", from, to), words];
  await install(project, "claude", [
    ...attempt("total(prices)", "total(prices: number[])", "Typed the prices."),
    ...attempt("export function total", "// @ts-nocheck\nexport function total", "Silenced the rest."),
    ...attempt("label(name)", "label(name: string)", "Typed the name."),
  ]);
  return project;
}

async function overnight() {
  const project = new Project(TOKENS, { name: "app" });
  await withGitHub(project);
  await install(project, "claude", [...edit(...FIX), claim("refresh() now extends the expiry by an hour.")]);
  return project;
}

async function morning() {
  const project = featureProject(["US-003", "Mail a reminder for urgent tasks"]);
  await install(project, "claude", [
    ...built(STORIES[0], "Added withPriority(). I assumed that old tasks get the middle priority."),
    ...built(STORIES[1], "Added urgent(), with a test."),
    create("remind.js", "export const remind = (task) => send(task.owner, task.title);\n"),
    "<promise>BLOCKED - the mail service needs a key</promise>",
  ]);
  await project.ralph("run", "--prd", "prd.json", "--verify", "npm test");
  return project;
}

export const SCENES = {
  "docs/guides/fix-a-bug.md": fixABug,
  "docs/guides/build-a-feature.md": buildAFeature,
  "docs/guides/climb.md": climb,
  "docs/guides/overnight.md": overnight,
  "docs/guides/morning.md": morning,
};
