import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { writeManifest } from "../../../scripts/manifest.ts";
import { DONE } from "../../support/project.ts";
import { withClone } from "../clone.ts";
import { CLAUDE, headless } from "../install.ts";

const LOOP = "/ralph-loop Work --completion-promise COMPLETE";
const MARK_NEW_CODE = 'require("node:fs").writeFileSync(process.env.ASIDE + "/new-code", "");';

test("the marketplace copies little, installs nothing, and brings the ralph command", async () => {
  const { project, clone, model } = await withClone([{ bash: "ralph status --line" }, "Not yet", DONE]);
  for (const args of [
    ["marketplace", "add", clone],
    ["install", "ralph@ralph"],
  ])
    await project.spawn(CLAUDE, ["plugin", ...args]).done;
  expect(Number.parseInt(project.sh("du -sk ~/.claude/plugins/cache"), 10)).toBeLessThan(5 * 1024);
  expect(project.sh("find ~/.claude/plugins ../clone -name node_modules")).toBe("");
  await headless(project, LOOP, { args: [] });
  expect(model.requests[1].text).toMatch(/ralph \w{4} running/);
  expect(await project.status()).toMatchObject({ status: "completed", iteration: 2 });
  // From a local folder the host runs the original, so the copy is tried by itself.
  const copy = project.sh("rm -r ../clone; ls -d ~/.claude/plugins/cache/ralph/ralph/*");
  await headless(project, LOOP, { args: ["--plugin-dir", copy] });
  expect((await project.runs()).map((run) => run.status)).toEqual(["completed", "completed"]);
});

test("a changed dist/ is an update from a git marketplace, and a loop from before it goes on", async () => {
  const replies = ["Not yet", { bash: "ralph pause" }, "Not yet", DONE];
  const { project, clone } = await withClone(async ({ index }) => {
    if (index === 0) await update();
    return replies[index];
  });
  const plugin = async (...args) => {
    const { code, text } = await project.spawn(CLAUDE, ["plugin", ...args]).done;
    expect(code, text).toBe(0);
    return text;
  };
  const update = async () => {
    project.write("../clone/dist/hook.cjs", `${project.read("../clone/dist/hook.cjs")}\n${MARK_NEW_CODE}`);
    writeManifest(clone);
    project.sh("cd ../clone && git commit -qam 'Change the hook'");
    await plugin("marketplace", "update", "ralph");
    await plugin("update", "ralph@ralph");
  };
  // Claude Code refuses file:// URLs, and from a folder it runs the original.
  const url = "https://git.localhost/ralph.git";
  project.sh(`git config --global 'url.${pathToFileURL(clone)}.insteadOf' ${url}`);
  await plugin("marketplace", "add", url);
  await plugin("install", "ralph@ralph");

  // The session that is open during the update keeps the old code.
  await headless(project, LOOP, { args: [] });
  const before = await project.status();
  expect(before).toMatchObject({ status: "paused", iteration: 2 });
  expect(project.has("../aside/new-code")).toBe(false);

  await headless(project, "/ralph-resume", { args: ["--continue"] });
  expect(project.has("../aside/new-code"), "the new code ran").toBe(true);
  expect(await project.status()).toMatchObject({ id: before.id, status: "completed", iteration: 3 });
  expect(await plugin("update", "ralph@ralph")).toContain("already at the latest version");
});

test.each(["the packed tarball", "a git URL"])("npm install -g of %s, with no network", async (source) => {
  const { project, clone } = await withClone();
  const spec =
    source === "a git URL"
      ? `git+${pathToFileURL(clone)}`
      : join(clone, project.sh("cd ../clone && npm pack --silent"));
  project.sh(`cd .. && npm install -g --offline --prefix "$PWD/prefix" '${spec}' && rm -rf clone`);
  const ralph = (...args) => project.spawn(project.path("../prefix/bin/ralph"), args).done;
  expect((await ralph("--version")).stdout).toMatch(/^[\d.]+\+[0-9a-f]{12}$/m);
  const { code } = await ralph("run", "Work");
  expect(code).toBe(0);
  expect((await project.status()).iteration).toBe(2);
});
