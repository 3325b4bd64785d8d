// As much of Claude Code's interface for mods as ours uses.

interface Row {
  role: string;
  text: string;
}

export interface Host {
  plugin: { root: string };
  session: {
    id(): Promise<string>;
    root(): Promise<string>;
    usage(): Promise<{ cost?: { usd: number }; context: { percent?: number } }>;
    messages(which: { id: string }): Promise<Row[]>;
    load(conversation: { id: string; messages: Row[] }): Promise<unknown>;
  };
  env: {
    get(name: string): Promise<string | undefined>;
    set(name: string, value: string | undefined): Promise<unknown>;
  };
  fs: { exists(path: string): Promise<boolean>; read(path: string): Promise<string> };
  process: {
    run(argv: string[], init: { cwd: string; stdin: string; env: Record<string, string> }): Promise<{ stdout: string }>;
  };
  clock: { now(): Promise<number>; every(ms: number, action: () => unknown): unknown };
  command: {
    register(command: { name: string; description: string; argumentHint: string; immediate: true }): Promise<unknown>;
  };
  prompt: { submit(prompt: { text: string; asUser: true }): Promise<unknown> };
  turn: { abort(turn: { turnId: string }): Promise<void> };
  ui: { invalidate(event: "ui.render"): void; log(text: string): void; resolve(event: unknown): { Text: unknown } };
}

type Hook<Input> = ($: Host, event: Input, next: (event: Input) => unknown) => unknown;

export interface On {
  (event: "session.start", hook: Hook<{ isInteractive: boolean }>): void;
  (event: "session.state", hook: Hook<{ status: string }>): void;
  (event: "turn.start", hook: Hook<{ turnId: string; agentId?: string }>): void;
  (event: "turn.step", hook: ($: Host, event: object, next: (event: object) => AsyncGenerator) => AsyncGenerator): void;
  (event: "command.run", only: { command: string | string[] }, hook: Hook<{ args: string }>): void;
  (event: "ui.render", only: { component: "AbovePrompt" }, hook: Hook<object>): void;
}
