import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { quote } from "../../src/process/shell.ts";
import { onCleanUp, ROOT } from "../support/project.ts";
import { scriptedModel } from "./model.ts";

const KEY = "sk-dummy-00000000000000000000";
const PLATFORM = `${process.platform}-${process.arch}`;

export const CLAUDE = join(ROOT, `test/hosts/claude/node_modules/@anthropic-ai/claude-code-${PLATFORM}/claude`);
const extra = (path) => join(ROOT, "test/hosts/extra/node_modules", path);

/** Qwen and pi need a later Node than Ralph does. */
const NODE_22 = process.env.RALPH_TEST_NODE_22 ?? process.execPath;

const opencode = (url, name) => ({
  binary: extra(`${name}/bin/opencode`),
  env: { OPENCODE_DISABLE_MODELS_FETCH: "1", OPENCODE_DISABLE_DEFAULT_PLUGINS: "1", npm_config_offline: "true" },
  files: {
    ".config/opencode/opencode.json": {
      autoupdate: false,
      share: "disabled",
      model: "mock/mock-model",
      enabled_providers: ["mock"],
      provider: {
        mock: {
          npm: "@ai-sdk/openai-compatible",
          options: { baseURL: `${url}/v1`, apiKey: KEY },
          models: { "mock-model": { cost: { input: 3, output: 15 } } },
        },
      },
    },
  },
});

/** Each agent's binary, and the settings that point it at a scripted model. */
const HOSTS = {
  claude: (url, { dir }) => ({
    binary: CLAUDE,
    env: {
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: KEY,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      CLAUDE_CODE_MAX_RETRIES: "0",
    },
    files: {
      ".claude.json": {
        hasCompletedOnboarding: true,
        customApiKeyResponses: { approved: [KEY.slice(-20)] },
        projects: { [dir]: { hasTrustDialogAccepted: true } },
      },
    },
  }),
  codex: (url) => ({
    binary: extra("@openai/codex/bin/codex.js"),
    env: { MOCK_KEY: KEY },
    files: {
      ".codex/config.toml": `model = "mock-model"\nmodel_provider = "mock"\n[analytics]\nenabled = false\n[features]\nplugins = false
[model_providers.mock]\nname = "mock"\nbase_url = "${url}/v1"\nenv_key = "MOCK_KEY"\nwire_api = "responses"
request_max_retries = 0\nstream_max_retries = 0\n`,
    },
  }),
  gemini: (url) => ({
    binary: extra(".bin/gemini"),
    env: { GEMINI_API_KEY: KEY, GOOGLE_GEMINI_BASE_URL: url, GEMINI_MODEL: "gemini-2.5-pro" },
    files: {
      ".gemini/settings.json": {
        security: { auth: { selectedType: "gemini-api-key" } },
        privacy: { usageStatisticsEnabled: false },
        general: { enableAutoUpdate: false, maxAttempts: 1 },
      },
    },
  }),
  opencode: (url) => opencode(url, `opencode-${PLATFORM}`),
  opencode2: (url) => opencode(url, `@opencode/cli-${PLATFORM}`),
  copilot: (url) => ({
    binary: extra("@github/copilot/npm-loader.js"),
    env: {
      COPILOT_OFFLINE: "true",
      COPILOT_AUTO_UPDATE: "false",
      COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
      COPILOT_PROVIDER_API_KEY: KEY,
      COPILOT_MODEL: "mock-model",
    },
    files: {},
  }),
  qwen: (url) => ({
    binary: extra(".bin/qwen"),
    node: NODE_22,
    env: { OPENAI_API_KEY: KEY, OPENAI_BASE_URL: `${url}/v1`, OPENAI_MODEL: "mock-model" },
    files: {
      ".qwen/settings.json": {
        privacy: { usageStatisticsEnabled: false },
        general: { enableAutoUpdate: false },
        model: { generationConfig: { maxRetries: 0 } },
        memory: { enableManagedAutoMemory: false },
        ui: { enableFollowupSuggestions: false },
      },
    },
  }),
  pi: (url) => ({
    binary: extra(".bin/pi"),
    node: NODE_22,
    env: { PI_OFFLINE: "1" },
    files: {
      ".pi/agent/models.json": {
        providers: {
          mock: {
            baseUrl: `${url}/v1`,
            api: "openai-completions",
            apiKey: KEY,
            models: [{ id: "mock-model", cost: { input: 3, output: 15, cacheRead: 0, cacheWrite: 0 } }],
          },
        },
      },
      ".pi/agent/settings.json": { defaultProvider: "mock", defaultModel: "mock-model", retry: { baseDelayMs: 10 } },
    },
  }),
  goose: (url) => ({
    binary: extra(`@aaif/goose-binary-${PLATFORM}/bin/goose`),
    env: { OPENAI_API_KEY: KEY, OPENAI_HOST: url },
    files: {
      ".config/goose/config.yaml":
        "GOOSE_PROVIDER: openai\nGOOSE_MODEL: gpt-4o\nGOOSE_DISABLE_KEYRING: true\nGOOSE_TELEMETRY_ENABLED: false\n",
    },
  }),
};

/** Both versions of OpenCode install the same command. */
export const programOf = (host) => host.replace(/\d$/, "");

/** Puts a real agent on a project's PATH, with a scripted model behind it. */
export async function install(project, name, script) {
  const model = await scriptedModel(script);
  onCleanUp(model.close);
  const { binary, node, env, files } = HOSTS[name](model.url, project);
  if (!existsSync(binary)) throw new Error(`${name} is not installed. Type: npm run setup -- extra`);
  if (node === process.execPath && Number.parseInt(process.versions.node, 10) < 22)
    throw new Error(`${name} needs Node 22. Use that, or set RALPH_TEST_NODE_22 to its path.`);
  if (node) project.write(`../bin/${name}`, `#!/bin/sh\nexec ${quote(node)} ${quote(binary)} "$@"\n`, 0o755);
  else symlinkSync(binary, join(project.bin, programOf(name)));
  Object.assign(project.env, env);
  for (const [path, content] of Object.entries(files)) project.write(`../home/${path}`, content);
  return model;
}

export const UNATTENDED = ["--allowedTools", "Bash", "--permission-mode", "acceptEdits"];

/** One headless session. `shown` is what the user would have seen of the hooks. */
export async function headless(project, prompt, { args = ["--plugin-dir", ROOT], env } = {}) {
  const all = ["-p", prompt, ...args, ...UNATTENDED, "--output-format", "stream-json", "--verbose"];
  const result = await project.spawn(CLAUDE, all, { env }).done;
  const events = result.stdout
    .split("\n")
    .filter((line) => line.startsWith("{"))
    .map((line) => JSON.parse(line));
  const shown = events.flatMap((event) => (event.subtype === "informational" ? event.content : [])).join("\n");
  return { ...result, events, shown };
}

/** Claude Code then takes itself to be on a subscription. */
export function subscribe(project) {
  delete project.env.ANTHROPIC_API_KEY;
  project.env.CLAUDE_CODE_OAUTH_TOKEN = "dummy";
}

export const usageLimit = (seconds, claim = "five_hour") => ({
  status: 429,
  type: "rate_limit_error",
  headers: {
    "anthropic-ratelimit-unified-status": "rejected",
    "anthropic-ratelimit-unified-reset": `${Math.ceil(Date.now() / 1000) + seconds}`,
    "anthropic-ratelimit-unified-representative-claim": claim,
  },
});
