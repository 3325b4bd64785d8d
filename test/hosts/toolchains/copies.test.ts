import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { test } from "vitest";
import { which } from "../../../src/process/which.ts";
import { expectProvedApart } from "../../gates/proof/apart.ts";
import { needs } from "../../support/needs.ts";
import { Project, ROOT } from "../../support/project.ts";
import { append, write } from "../../support/proof.ts";

test("npm, with vitest among its ignored files", async () => {
  const project = new Project({
    ".gitignore": "node_modules\n",
    "package.json": { type: "module", scripts: { test: "vitest run" } },
    "sum.js": "export const one = 1;\n",
    "sum.test.js":
      'import { expect, test } from "vitest";\nimport * as lib from "./sum.js";\ntest("one", () => expect(lib.one).toBe(1));\n',
  });
  project.sh(
    `mkdir node_modules; cd '${ROOT}/node_modules'; tar c --exclude=@biomejs --exclude=@typescript --exclude=pnpm --exclude=playwright-core . | tar x -C "$OLDPWD/node_modules"`,
  );
  const work = `echo 'export const two = 2;' >> sum.js; ${append("sum.test.js", 'test("two", () => expect(lib.two).toBe(2));')}`;
  await expectProvedApart(project, work, "npm test");
});

test("a pnpm workspace, where one package tests another through a link", async () => {
  const project = new Project({
    ".gitignore": "node_modules\n",
    "package.json": { private: true },
    "pnpm-workspace.yaml": "packages:\n  - packages/*\nverifyDepsBeforeRun: error\n",
    "packages/lib/package.json": { name: "lib", version: "1.0.0", bin: { lib: "index.js" } },
    "packages/lib/index.js": "#!/usr/bin/env node\nexports.one = () => 1;\n",
    "packages/app/package.json": {
      name: "app",
      dependencies: { lib: "workspace:*" },
      scripts: { test: "lib && node --test" },
    },
    "packages/app/a.test.js": 'require("lib").one();\n',
  });
  project.write("../bin/pnpm", `#!/bin/sh\nexec node '${ROOT}/node_modules/pnpm/bin/pnpm.cjs' "$@"`, 0o755);
  project.env.npm_config_update_notifier = "false";
  project.sh("pnpm install --offline && git add -A && git commit -qm lock");
  const work = `echo 'exports.two = () => 2;' >> packages/lib/index.js; ${append("packages/app/a.test.js", 'if (require("lib").two() !== 2) throw 1;')}`;
  await expectProvedApart(project, work, "pnpm -r test");
});

needs("pytest-3").each([".venv", "../venv"])("an editable install in %s", async (venv) => {
  const project = new Project({
    ".gitignore": ".venv\n*.egg-info\n__pycache__\n",
    "pyproject.toml":
      '[project]\nname = "calc"\nversion = "1"\n[build-system]\nbuild-backend = "setuptools.build_meta"\nrequires = []\n',
    "src/calc/__init__.py": "one = 1\n",
    "tests/test_calc.py": "import calc\ndef test_one():\n    assert calc.one\n",
  });
  project.sh(
    `python3 -m venv --system-site-packages ${venv} && ${venv}/bin/pip install -q --no-index --no-build-isolation -e .`,
  );
  Object.assign(project.env, {
    VIRTUAL_ENV: project.path(venv),
    PATH: `${project.path(venv)}/bin:${project.env.PATH}`,
  });
  const work = `echo 'two = 2' >> src/calc/__init__.py; ${append("tests/test_calc.py", "def test_two():\n    assert calc.two")}`;
  await expectProvedApart(project, work, "python -m pytest -q");
});

needs("cargo").each(["target", "../target"])(
  "Cargo, with a crate beside the project, building in %s",
  async (target) => {
    const manifest = (name) => `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n`;
    const project = new Project({
      ".gitignore": "target\nCargo.lock\n",
      "Cargo.toml": `${manifest("calc")}[dependencies]\nshared = { path = "../shared" }\n`,
      "src/lib.rs": "pub fn one() -> i32 { shared::ONE }\n",
      "../shared/Cargo.toml": manifest("shared"),
      "../shared/src/lib.rs": "pub const ONE: i32 = 1;\n",
    });
    project.env.RUSTUP_HOME = process.env.RUSTUP_HOME ?? join(homedir(), ".rustup");
    project.env.PATH += `:${dirname(which("cargo"))}`;
    if (target !== "target") project.env.CARGO_TARGET_DIR = project.path(target);
    const work = `sed -i 's/ONE/ONE + 1/' src/lib.rs; ${write("tests/one.rs", "#[test] fn two() { assert_eq!(calc::one(), 2); }")}`;
    await expectProvedApart(project, work, "cargo test --offline");
  },
);
