// Installs what a fresh clone lacks: the dependencies, Claude Code and, by name, other folders of test/hosts.
// Plain JavaScript, since it runs before tsx is there.
import { execSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
for (const folder of [".", "test/hosts/claude", ...process.argv.slice(2).map((name) => `test/hosts/${name}`)]) {
  const cwd = join(root, folder);
  const lock = readFileSync(join(cwd, "package-lock.json"), "utf8");
  const stamp = join(cwd, "node_modules", ".installed-lock");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === lock) continue;
  // Every binary comes in a platform package, so no install script is needed.
  execSync("npm ci --include=dev --ignore-scripts --no-audit --no-fund", { cwd, stdio: "inherit" });
  writeFileSync(stamp, lock);
}
