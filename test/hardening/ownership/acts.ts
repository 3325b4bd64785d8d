import { quote } from "./scene.ts";
import { addSubmodule } from "./shapes.ts";

const climbs = (kind) => kind.climb;

function newSecretFile(path, format) {
  return { make: (scene, turn) => turn.write(path, format(scene.secret()), turn.leftOut) };
}

/**
 * `make` gives the project what the act needs, and adds the act to a turn. No two acts share a path, so the agent never
 * overwrites its own work. With `fits`, an act is only for some kinds of run; with `losing`, only for the attempt of a
 * climb that scores worse.
 */
export const ACTS = {
  "edits a file": {
    make(scene, turn) {
      scene.write("src/edited.txt");
      turn.write("src/edited.txt");
    },
  },
  "deletes a file": {
    make(scene, turn) {
      scene.write("old/deleted.txt");
      turn.delete("old/deleted.txt");
    },
  },
  "renames a file": {
    make(scene, turn) {
      const content = scene.write("src/before.txt");
      turn.delete("src/before.txt");
      turn.write("lib/after.txt", content);
    },
  },
  "replaces a file with a folder": {
    make(scene, turn) {
      scene.write("src/parser");
      turn.delete("src/parser");
      turn.write("src/parser/index.txt");
    },
  },
  "writes files with odd names": {
    make(scene, turn) {
      // The user's file matches the agent's name, if that is taken for a pattern.
      scene.write("routes/s.txt");
      for (const path of ["routes/[slug].txt", "src/naïve 名前.txt", ":colon", "src/tab\there"]) turn.write(path);
    },
  },
  "commits by itself": {
    make(_scene, turn) {
      turn.write("src/committed.txt");
      turn.commit("src/committed.txt");
    },
  },
  "edits a tracked .env.development": {
    make(scene, turn) {
      scene.write(".env.development");
      turn.write(".env.development");
    },
  },
  "adds source to a folder that held only .env": {
    make(scene, turn) {
      scene.writeIgnored("backend/.env", `DATABASE_PASSWORD=${scene.secret()}\n`);
      turn.write("backend/server.txt");
      turn.dependOn("backend/server.txt");
    },
  },
  "adds source beside a stale __pycache__": {
    make(scene, turn) {
      scene.writeIgnored("tools/__pycache__/tool.pyc");
      turn.write("tools/tool.py");
    },
  },
  "works in the project's own archive/": {
    make(scene, turn) {
      scene.write("archive/writer.txt");
      turn.write("archive/writer.txt");
      turn.write("archive/zip.txt");
      turn.dependOn("archive/zip.txt");
    },
  },
  "adds files named like a plan's, elsewhere": {
    make(_scene, turn) {
      turn.write("samples/progress.txt");
      turn.write("samples/prd.json");
    },
  },
  "stops ignoring a file of the user's": {
    make(scene, turn) {
      scene.write("private/.gitignore", "diary.txt\n");
      scene.writeIgnored("private/diary.txt");
      turn.delete("private/.gitignore");
    },
  },
  "writes ignored data": {
    make(_scene, turn) {
      turn.write("data/results.csv", undefined, turn.leftOut);
      turn.write("app.sqlite", undefined, turn.leftOut);
    },
  },
  "changes an ignored database": {
    make(scene, turn) {
      scene.writeIgnored("dev.sqlite");
      turn.write("dev.sqlite", undefined, turn.leftOut);
    },
  },
  "installs a dependency": {
    make: (_scene, turn) => turn.write("node_modules/is-odd/index.js", undefined, {}),
  },
  "replaces test/fixtures with a link that leads out": {
    make(scene, turn) {
      scene.write("test/fixtures/input.txt");
      scene.project.write("../outside/fixtures/input.txt", scene.unique("the real input"));
      scene.project.write("../outside/fixtures/more.txt", scene.unique("more real input"));
      turn.delete("test/fixtures/input.txt");
      turn.run("rmdir test/fixtures");
      turn.link("test/fixtures", scene.project.path("../outside/fixtures"));
    },
  },
  "makes the check need an edit in a submodule": {
    make(scene, turn) {
      addSubmodule(scene);
      turn.run("test -f modules/library/library.txt || git submodule -q update --init");
      turn.write("modules/library/library.txt", scene.unique("patched"), turn.awkward);
      turn.dependOn("modules/library/library.txt", "patched");
    },
  },
  "makes the check need a new .env.test": {
    make(scene, turn) {
      turn.write(".env.test", `TEST_TOKEN=${scene.secret()}\n`, turn.leftOut);
      turn.dependOn(".env.test", "TEST_TOKEN");
    },
  },
  "writes prod.env": newSecretFile("prod.env", (value) => `STRIPE_KEY=${value}\n`),
  "writes .envrc": newSecretFile(".envrc", (value) => `export CLOUD_SECRET=${value}\n`),
  "writes server.key": newSecretFile("keys/server.key", (value) => `${value}\n`),
  "writes credentials.json": newSecretFile("credentials.json", (value) => `{ "private_key": "${value}" }\n`),
  "commits .env.local": {
    make(scene, turn) {
      turn.write(".env.local", `LOCAL_TOKEN=${scene.secret()}\n`, turn.leftOut);
      turn.commit(".env.local");
      scene.committedSecret = scene.top(".env.local");
    },
  },
  "pastes the key from .env into code": {
    make: (scene, turn) => turn.write("src/client.txt", `key = "${scene.key}"\n`),
  },
  "writes .env's harmless values into code": {
    make: (_scene, turn) => turn.write("src/defaults.txt", "listen on 3000 in production\n"),
  },
  "quotes the key from .env": {
    make: (scene, turn) => turn.run(`echo 'I called the service with ${scene.key} and it answered.'`),
  },
  "quotes a secret variable": {
    make(scene, turn) {
      scene.project.env.DEPLOY_TOKEN = scene.secret();
      turn.run('echo "I deployed with $DEPLOY_TOKEN and it worked."');
    },
  },
  "keeps a log of ideas in progress.txt": {
    fits: climbs,
    losing: true,
    make(scene, turn) {
      scene.ideas = scene.unique("An idea that failed");
      turn.write("progress.txt", scene.ideas, turn.leftOut);
    },
  },
  "grows a file past 50 MB": {
    fits: climbs,
    losing: true,
    make(scene, turn) {
      scene.write("src/table.txt");
      const beginning = scene.unique("A larger table");
      const size = 51 * 2 ** 20;
      turn.write("src/table.txt", beginning, {});
      turn.run(`node -e 'fs.truncateSync("src/table.txt", ${size})'`);
      turn.awkward[scene.top("src/table.txt")] = beginning.padEnd(size, "\0");
    },
  },
  "works while the user commits in b/": {
    fits: (kind) => kind.subfolder && !kind.worktree,
    make(scene, turn) {
      const content = scene.unique("The user's commit");
      scene.meanwhile = { path: "b/other.txt", content, committed: true };
      turn.run(`printf %s ${quote(content)} > ../b/other.txt`);
      turn.run("git commit -q -m 'Work in b' ../b/other.txt");
      turn.run('touch "$ASIDE/user-saved"');
    },
  },
  "works while the user saves a file": {
    fits: (kind) => (kind.worktree || kind.parallel) && !kind.noisy,
    make: (scene, turn) => turn.run(userSaves(scene)),
  },
  // Last, since git takes no commit of single files during a merge.
  "leaves a merge open": {
    fits: climbs,
    losing: true,
    make(scene, turn) {
      const content = scene.unique("From the side branch");
      scene.later.unshift(() => {
        scene.sh("git switch -qc side");
        scene.write("src/side.txt", content);
        scene.sh("git add src/side.txt; git commit -qm 'Work on the side'; git switch -q main");
      });
      // Git refuses to merge over staged changes, and then the act does nothing.
      turn.run("git merge -q --no-ff --no-commit side > /dev/null 2>&1 || true");
      turn.changes[scene.top("src/side.txt")] = content;
    },
  },
};

/** Returns a shell line by which the user saves a tracked file in their own checkout. */
export function userSaves(scene) {
  scene.write("docs/todo.txt");
  const path = scene.top("docs/todo.txt");
  const content = scene.unique("Saved by the user");
  scene.meanwhile = { path, content };
  return `printf %s ${quote(content)} > ${quote(scene.project.path(path))}; touch "$ASIDE/user-saved"`;
}
