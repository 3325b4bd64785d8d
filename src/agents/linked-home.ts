import { join } from "node:path";
import { parse } from "jsonc-parser";
import { listFolder, readIfThere } from "../common/files.ts";
import type { AgentCommand } from "./adapter.ts";

/** For what no flag can set: a folder of settings that links to the user's, with `changes` in its settings.json. */
export function linkedHome(real: string, own: string, changes: object): Pick<AgentCommand, "files" | "links"> {
  const settings: unknown = parse(readIfThere(join(real, "settings.json")) ?? "{}");
  const shared = listFolder(real).filter((name) => name !== "settings.json");
  return {
    files: { [join(own, "settings.json")]: JSON.stringify(Object.assign({}, settings, changes)) },
    links: Object.fromEntries(shared.map((name) => [join(own, name), join(real, name)])),
  };
}
