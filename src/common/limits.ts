export const KB = 1024;
export const MB = 1024 * KB;

/** The largest inputs that we read. docs/reference/formats.md lists them. */
export const LIMITS = {
  prompt: MB,
  settings: 64 * KB,
  settingLines: 1000,
  stateFile: 4 * MB,
  plan: 8 * MB,
  planLines: 200_000,
  stories: 10_000,
  yamlTokens: 1_500_000,
  report: 256 * MB,
  tests: 200_000,
  line: 8 * MB,
  reply: 2 * MB,
  snapshotFile: 50 * MB,
  ignoredCopy: 2048 * MB,
  judgedFile: MB,
  judgedText: 64 * MB,
  filesWithoutGit: 5000,
  nesting: 64,
  aliases: 100,
} as const;
