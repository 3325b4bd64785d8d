import { execFileSync } from "node:child_process";
import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { DONE, Project, ROOT } from "../support/project.ts";
import { install } from "./install.ts";

/** A project, with a plain clone of Ralph beside it: no build, and no node_modules. */
export async function withClone(script = ["Not yet", DONE]) {
  const project = new Project();
  const files = execFileSync("git", ["ls-files", "-co", "--exclude-standard"], { cwd: ROOT, encoding: "utf8" }).split(
    "\n",
  );
  for (const file of files.filter((each) => each && existsSync(join(ROOT, each))))
    cpSync(join(ROOT, file), project.path(`../clone/${file}`));
  project.sh("cd ../clone && git init -q && git add -A && git commit -qm clone");
  return { project, clone: project.path("../clone"), model: await install(project, "claude", script) };
}
