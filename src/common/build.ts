// Where the built plugin is, and which build it is.

import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** A file of dist/, beside the bundle that is running. */
export function builtFile(name: string): string {
  return join(dirname(__filename), name);
}

/** As Claude Code has it: the package's version, and a digest of the build. */
export function ownVersion(): string {
  return (JSON.parse(readFileSync(builtFile(".claude-plugin/plugin.json"), "utf8")) as { version: string }).version;
}
