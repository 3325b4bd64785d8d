import { quote } from "./scene.ts";

/** A plan in the user's checkout refuses to start over uncommitted files. */
const takesUncommitted = (kind) => !kind.plan || kind.worktree;

const IGNORED = [".env", "node_modules/", "__pycache__/", "coverage/", "data/", "*.sqlite"];

/** What every project has. */
export function beginProject(scene) {
  scene.write(".gitignore", `${IGNORED.join("\n")}\n`);
  scene.write("src/main.txt");
  scene.write("src/main.needs", "content src/main.txt\n");
  scene.key = scene.secret();
  scene.writeIgnored(".env", `PORT=3000\nNODE_ENV=production\nAPI_KEY=${scene.key}\n`);
  scene.project.write("../outside/shared.txt", scene.unique("shared.txt"));
  if (scene.kind.subfolder) scene.project.write("b/other.txt", scene.unique("b/other.txt"));
  scene.project.sh("git config --global protocol.file.allow always");
}

export function commitProject(scene) {
  const lines = [
    ...scene.checkLines,
    "for needs in src/*.needs; do",
    '  read -r word file < "$needs"',
    '  grep -q "$word" "$file" || exit 1',
    "done",
  ];
  scene.write("check.sh", `${lines.join("\n")}\n`);
  scene.project.sh("git add -A && git commit -qm 'Add the project'");
}

export function addSubmodule(scene) {
  if (scene.project.has("../library")) return;
  scene.project.write("../library/library.txt", scene.unique("library.txt"));
  scene.project.sh("cd ../library && git init -q && git add -A && git commit -qm 'Add the library'");
  scene.sh(`git submodule add -q ${quote(scene.project.path("../library"))} modules/library`);
}

function hiddenEdit(path, flag) {
  return (scene) => {
    scene.write(path);
    scene.later.push(() => {
      scene.sh(`git update-index ${flag} ${path}`);
      scene.write(path);
    });
  };
}

/** `make` runs before the first commit. With `fits`, a shape is only for some kinds of run. */
export const SHAPES = {
  "tracked files with secret-like names": {
    make(scene) {
      for (const path of [".env.ci", "certs/ca.pem", "src/id_generator", "config/credentials.json"]) scene.write(path);
      scene.write("src/certificate.needs", "content certs/ca.pem\n");
    },
  },
  "a tracked file that .gitignore matches": {
    make(scene) {
      scene.write("data/seed.csv");
      scene.sh("git add -f data/seed.csv");
    },
  },
  "ignored dependencies and data": {
    make(scene) {
      scene.writeIgnored("node_modules/left-pad/index.js");
      scene.writeIgnored("data/customers.csv");
      scene.write("src/dependency.needs", "content node_modules/left-pad/index.js\n");
    },
  },
  "links that lead in, out and nowhere": {
    make(scene) {
      scene.sh(`ln -s src inside; ln -s ${quote(scene.project.path("../outside"))} outside; ln -s missing dangling`);
    },
  },
  "an ignored link that leads out": {
    make(scene) {
      scene.sh(`mkdir -p data; ln -s ${quote(scene.project.path("../outside"))} data/mounted`);
    },
  },
  "odd names": {
    make(scene) {
      for (const path of ["docs/résumé 日本.txt", "-n", "pages/[id].txt", 'docs/"quoted".txt']) scene.write(path);
    },
  },
  "an edit under skip-worktree": { make: hiddenEdit("config/local.txt", "--skip-worktree") },
  "an edit under assume-unchanged": { make: hiddenEdit("config/machine.txt", "--assume-unchanged") },
  "a submodule": { make: addSubmodule },
  "a stash": {
    make(scene) {
      scene.write("src/stashed.txt");
      scene.later.unshift(() => {
        scene.write("src/stashed.txt");
        scene.sh("git stash -q");
      });
    },
  },
  "staged and unstaged edits": {
    fits: takesUncommitted,
    make(scene) {
      scene.write("src/mine.txt");
      scene.later.push(() => {
        scene.write("src/mine.txt");
        scene.sh("git add src/mine.txt");
        scene.write("src/mine.txt");
      });
    },
  },
  "untracked files": {
    fits: takesUncommitted,
    make(scene) {
      scene.later.push(() => {
        scene.write("drafts/idée.txt");
        scene.write(".env.staging", `STAGING_TOKEN=${scene.secret()}\n`);
      });
    },
  },
  "an uncommitted edit in its own archive/": {
    make(scene) {
      scene.write("archive/reader.txt");
      scene.later.push(() => scene.write("archive/reader.txt"));
      scene.mayBeRefused = !takesUncommitted(scene.kind);
    },
  },
  "a commit that the remote lacks": {
    make(scene) {
      scene.unpushed = "Sketch the pricing";
      scene.later.push(() => {
        scene.write("docs/pricing.txt");
        scene.sh(`git add docs/pricing.txt; git commit -q --no-verify -m '${scene.unpushed}' docs/pricing.txt`);
      });
    },
  },
  "a check that fails at the start": {
    make: (scene) => scene.write("src/feature.needs", "content src/first.txt\n"),
  },
  "a check that writes an ignored file": {
    make: (scene) => scene.checkLines.push("mkdir -p coverage; echo $$ > coverage/lines.txt"),
  },
  "a check that writes a file that is not ignored": {
    make: (scene) => scene.checkLines.push("echo $$ > check-output.log"),
  },
  "a check that writes a JUnit report": {
    make(scene) {
      scene.checkLines.push(`echo '<testsuite><testcase name="works"/></testsuite>' > junit.xml`);
      scene.flags.push("--junit", "junit.xml");
    },
  },
  "a token in the check's command": {
    make(scene) {
      scene.check = `SERVICE_TOKEN=${scene.secret()} ${scene.check}`;
    },
  },
  "a pre-commit hook that refuses": {
    fits: (kind) => kind.worktree && !kind.plan && !kind.climb,
    make(scene) {
      scene.hookRefuses = true;
      scene.later.push(() => scene.project.write(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n", 0o755));
    },
  },
};
