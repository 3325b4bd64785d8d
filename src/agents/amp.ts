import { xdgFolders } from "../common/home.ts";
import { type Adapter, flag, npmInstallWithScripts } from "./adapter.ts";
import { claude } from "./claude.ts";

export const amp: Adapter = {
  install: npmInstallWithScripts("@ampcode/cli"),
  login: "run amp login, or set AMP_API_KEY",
  reportsCost: false,
  caveat: "it follows its own permission settings",
  home: () => xdgFolders("amp"),
  command: ({ model, access, args }) => ({
    file: "amp",
    // For Amp, -m picks a mode.
    args: [
      ...flag("-m", model),
      ...(access === "all" ? ["--dangerously-allow-all"] : []),
      ...args,
      "-x",
      "--stream-json",
    ],
  }),
  reader: claude.reader,
};
