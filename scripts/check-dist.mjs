// Fails if what the build has just written differs from what is committed.
import { execFileSync } from "node:child_process";

const built = ["dist", "docs/reference/options.md", "docs/reference/runners.md"];
if (execFileSync("git", ["status", "--porcelain", "--", ...built]).length) {
  console.error("dist/ or a generated page in docs/ does not match the source. Type: npm run bundle, and commit.");
  process.exit(1);
}
