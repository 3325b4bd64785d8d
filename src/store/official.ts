import { homedir } from "node:os";
import { join } from "node:path";
import * as z from "zod/mini";
import { readJson } from "../common/files.ts";

export function claudeHome(): string {
  return process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude");
}

/** Claude Code's enabled plugins, as NAME@MARKETPLACE. Later settings win. */
export function enabledPlugins(dir: string): string[] {
  const files = [
    join(claudeHome(), "settings.json"),
    join(dir, ".claude", "settings.json"),
    join(dir, ".claude", "settings.local.json"),
  ];
  const plugins = files.map(
    (path) => readJson(path, z.object({ enabledPlugins: z.record(z.string(), z.unknown()) }))?.enabledPlugins,
  );
  const merged: Record<string, unknown> = Object.assign({}, ...plugins);
  return Object.keys(merged).filter((name) => merged[name]);
}

const INSTALLED = z.object({ plugins: z.record(z.string(), z.array(z.object({ version: z.optional(z.string()) }))) });

/** One for each scope that a plugin is installed in. */
export function installedVersions(plugin: string): string[] {
  const installed = readJson(join(claudeHome(), "plugins", "installed_plugins.json"), INSTALLED);
  return installed?.plugins[plugin]?.flatMap(({ version }) => version ?? []) ?? [];
}

/** The official bash plugin, under either of its names, if it is enabled. */
export function officialPlugin(dir: string): string | undefined {
  return enabledPlugins(dir).find((name) => /^ralph-(loop|wiggum)@/.test(name));
}
