import { findRepo } from "../../src/git/repo.ts";
import { onCleanUp, Project, useEnvironment } from "./project.ts";

/** A project for calling src/git in this process, which has the project's environment until the test ends. */
export class Repository extends Project {
  constructor(files) {
    super(files);
    this.repo = findRepo(this.dir);
    this.scratch = this.path("../scratch");
    onCleanUp(useEnvironment(this.env));
  }

  get head() {
    return this.sh("git rev-parse HEAD");
  }

  /** Commits what a shell line changes, and returns the commit. */
  commit(change, subject = "Change") {
    return this.sh(`set -e; ${change}\ngit add -A; git commit -qm '${subject}'; git rev-parse HEAD`);
  }

  /** Like `commit`, but the branch and the files are then put back. */
  commitAside(change) {
    const commit = this.commit(change);
    this.sh("git reset -q --hard HEAD~");
    return commit;
  }

  show(tree, path) {
    return this.sh(`git show '${tree}:${path}'`);
  }

  namesIn(tree) {
    return this.sh(`git ls-tree -r --name-only ${tree}`).split("\n");
  }
}
