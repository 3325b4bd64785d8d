import { ownVersion } from "../common/build.ts";
import { InputError, messageOf } from "../common/errors.ts";
import { realFolder } from "../common/files.ts";
import { oneLine } from "../common/text.ts";
import { parseArgv } from "../options/argv.ts";
import { closest } from "../options/flags.ts";
import { EXIT_CODES } from "../state/events.ts";
import { optionBlocks, optionLines } from "../views/help.ts";
import { COMMANDS } from "./commands.ts";
import { print, warn } from "./terminal.ts";

const BAD_INPUT = 2;

/** Returns the exit code. */
export async function main([name = "--help", ...argv]: string[]): Promise<number> {
  // A closed pipe or terminal must not crash us in the middle of a write.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
  if (["--version", "-v"].includes(name)) print(ownVersion());
  else if (["--help", "-h", "help"].includes(name)) print(overview());
  else return dispatch(name, argv).catch((error: unknown) => complain(error, name));
  return 0;
}

function complain(error: unknown, command: string): number {
  const looping = !(error instanceof InputError) && ["run", "resume"].includes(command);
  warn(`ralph: ${messageOf(error)}${looping ? "\nNothing is lost. When that is put right, type: ralph resume" : ""}`);
  return looping ? EXIT_CODES.paused : BAD_INPUT;
}

async function dispatch(name: string, argv: string[]): Promise<number> {
  const command = Object.hasOwn(COMMANDS, name) ? COMMANDS[name] : undefined;
  if (!command) {
    const meant = closest(name, Object.keys(COMMANDS));
    throw new InputError(
      `"${oneLine(name, 40)}" is not a command. Type: ${meant ? `ralph ${meant}` : 'ralph run "your task", or ralph --help'}`,
    );
  }
  const { words, flags } = parseArgv(argv, [...command.keys, "help"]);
  const usage = `ralph ${name} ${command.usage}`.trim();
  if (flags.help) {
    print(`${usage} [options]\n\n${command.help}.\n\n${optionLines(command.keys)}`);
    return 0;
  }
  const extra = command.takesText ? undefined : words[command.usage ? 1 : 0];
  if (extra !== undefined)
    throw new InputError(
      `"${oneLine(extra, 40)}" is not expected here. Type: ${usage}${command.keys.includes("run") ? " [--run ID]" : ""}`,
    );
  return (await (await command.load())({ dir: realFolder(process.cwd()), words, flags })) ?? 0;
}

function overview(): string {
  const commands = Object.entries(COMMANDS).map(
    ([name, { usage, help }]) => `  ${`ralph ${name} ${usage}`.padEnd(29)}${help}`,
  );
  const [main, ...others] = optionBlocks(COMMANDS.run?.keys ?? []);
  return [
    "Gives a coding agent the same task until it is proved done.",
    '  ralph run "Fix token refresh" --verify "npm test" --max-time 8h\n  ralph run --prd prd.json --verify "npm test" --reviewer claude',
    main,
    `Commands, each with its own --help:\n${commands.join("\n")}`,
    "The other options of ralph run follow.",
    ...others,
  ].join("\n\n");
}
