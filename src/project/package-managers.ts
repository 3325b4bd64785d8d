// What installs a project's dependencies. One row for each tool.

import { posix } from "node:path";
import * as z from "zod/mini";
import { orUndefined } from "../common/errors.ts";
import type { ProjectFacts } from "./facts.ts";

export interface PackageManager {
  name: string;
  /** The file that names the dependencies. */
  manifest: string;
  /** The files that show this tool to be in use. */
  locks: string[];
  /** It is taken for its manifest where there is no lock. */
  isUsual?: boolean;
  install: string;
}

const PACKAGE_MANAGERS: PackageManager[] = [
  { name: "pnpm", manifest: "package.json", locks: ["pnpm-lock.yaml"], install: "pnpm install" },
  { name: "yarn", manifest: "package.json", locks: ["yarn.lock"], install: "yarn install" },
  { name: "bun", manifest: "package.json", locks: ["bun.lock", "bun.lockb"], install: "bun install" },
  { name: "npm", manifest: "package.json", locks: ["package-lock.json"], isUsual: true, install: "npm install" },
  { name: "deno", manifest: "deno.json", locks: ["deno.lock"], isUsual: true, install: "deno install" },
  { name: "uv", manifest: "pyproject.toml", locks: ["uv.lock"], install: "uv sync" },
  { name: "poetry", manifest: "pyproject.toml", locks: ["poetry.lock"], install: "poetry install" },
  { name: "pdm", manifest: "pyproject.toml", locks: ["pdm.lock"], install: "pdm install" },
  { name: "pipenv", manifest: "Pipfile", locks: ["Pipfile.lock"], isUsual: true, install: "pipenv install" },
  { name: "pip", manifest: "pyproject.toml", locks: [], isUsual: true, install: "pip install -e ." },
  { name: "pip", manifest: "requirements.txt", locks: [], isUsual: true, install: "pip install -r requirements.txt" },
  { name: "bundle", manifest: "Gemfile", locks: ["Gemfile.lock"], isUsual: true, install: "bundle install" },
  { name: "composer", manifest: "composer.json", locks: ["composer.lock"], isUsual: true, install: "composer install" },
  { name: "mix", manifest: "mix.exs", locks: ["mix.lock"], isUsual: true, install: "mix deps.get" },
  { name: "go", manifest: "go.mod", locks: ["go.sum"], isUsual: true, install: "go mod download" },
  { name: "cargo", manifest: "Cargo.toml", locks: ["Cargo.lock"], isUsual: true, install: "cargo fetch" },
];

/** The tools that a project's own folder shows it to use. */
export function managersOf(project: Pick<ProjectFacts, "has" | "read">): PackageManager[] {
  const declared = /"packageManager": *"(\w+)@/.exec(project.read("package.json"))?.[1];
  const present = PACKAGE_MANAGERS.filter(({ manifest }) => project.has(manifest));
  const isNamed = ({ name, locks }: PackageManager) => name === declared || project.has(...locks);
  return present.filter((manager) => {
    const rivals = present.filter(({ manifest }) => manifest === manager.manifest);
    return rivals.some(isNamed) ? isNamed(manager) : manager.isUsual;
  });
}

export interface ChangedText {
  path: string;
  before?: string;
  after?: string;
}

/** Where dependencies have changed: each command, and the folder to run it in. Paths are from the project's top. */
export function installsAfter(
  files: ChangedText[],
  project: Pick<ProjectFacts, "has">,
): { folder: string; command: string }[] {
  const found = files.flatMap(({ path, before, after }) => {
    const [folder, name] = [posix.dirname(path), posix.basename(path)];
    if (after === undefined) return [];
    const byLock = PACKAGE_MANAGERS.find(({ locks }) => locks.includes(name));
    if (byLock) return { folder, command: byLock.install };
    const managers = PACKAGE_MANAGERS.filter(({ manifest }) => manifest === name);
    if (!managers.length || dependenciesIn(name, before ?? "") === dependenciesIn(name, after)) return [];
    // In a workspace the lock is in a folder above.
    for (let above = folder; ; above = posix.dirname(above)) {
      const locked = managers.find(({ locks }) => project.has(...locks.map((lock) => posix.join(above, lock))));
      if (locked) return { folder: above, command: locked.install };
      if (above === ".") break;
    }
    return managers.filter(({ isUsual }) => isUsual).map(({ install }) => ({ folder, command: install }));
  });
  return [...new Map(found.map((each) => [`${each.folder} ${each.command}`, each])).values()];
}

/** A manifest's other settings need no install. */
function dependenciesIn(name: string, text: string): string {
  if (name.endsWith(".json")) {
    const fields =
      z.record(z.string(), z.unknown()).safeParse(orUndefined(() => JSON.parse(text) as unknown)).data ?? {};
    const isList = ([key, value]: [string, unknown]) =>
      /dependencies|^require|^imports$/i.test(key) && JSON.stringify(value) !== "{}";
    return JSON.stringify(Object.entries(fields).filter(isList));
  }
  if (!name.endsWith(".toml")) return text.trim();
  return (text.match(/^\[[^\]\n]*dependenc[^\]\n]*\]\n(?:(?!\[).*\n?)*|^dependencies *= *\[[\s\S]*?\]$/gm) ?? [])
    .join("")
    .replace(/\s/g, "");
}
