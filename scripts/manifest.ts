import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const MANIFEST = ".claude-plugin/plugin.json";

/**
 * Writes the manifest of a finished dist/. Claude Code updates a plugin only when its version differs, so the version
 * is package.json's with a digest of the whole plugin after it.
 */
export function writeManifest(root: string): void {
  const read = (path: string) => JSON.parse(readFileSync(join(root, path), "utf8"));
  const { name, ...rest } = read(MANIFEST);
  const path = join(root, "dist", MANIFEST);
  const write = (version: string) => writeFileSync(path, `${JSON.stringify({ name, version, ...rest }, null, 2)}\n`);
  const { version } = read("package.json");
  mkdirSync(dirname(path), { recursive: true });
  // The digest covers the rest of the manifest too.
  write(version);
  write(`${version}+${digestOf(join(root, "dist"))}`);
}

/** The same on every system, for the same names and bytes. */
function digestOf(folder: string): string {
  const paths = readdirSync(folder, { recursive: true, encoding: "utf8" }).map((path) => path.replaceAll("\\", "/"));
  const hash = createHash("sha256");
  for (const path of paths.filter((each) => statSync(join(folder, each)).isFile()).sort()) {
    const bytes = readFileSync(join(folder, path));
    hash.update(`${path}\0${bytes.length}\0`).update(bytes);
  }
  return hash.digest("hex").slice(0, 12);
}
