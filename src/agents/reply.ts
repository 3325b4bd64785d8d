import { StringDecoder } from "node:string_decoder";
import { orUndefined } from "../common/errors.ts";
import { LIMITS } from "../common/limits.ts";
import { parseLine, splitLines } from "../common/lines.ts";
import { digest } from "../common/text.ts";
import type { Adapter, AgentEvent } from "./adapter.ts";

const KEPT = 200;

/** What one run of an agent has said and spent so far, in bounded memory. */
export class Reply {
  readonly calls = new Set<string>();
  readonly denied: string[] = [];
  tokens = 0;
  cost?: number;
  error?: Extract<AgentEvent, { type: "error" }>;
  resetAt?: number;
  answered = false;
  /** Whether any event was understood. */
  heard = false;
  /** What the agent had running in the background when it answered. */
  abandoned: string[] = [];
  private jobs: string[] = [];
  /** What the agent said when it stopped before, if something then made it go on. */
  private earlier = "";
  private pieces: string[] = [];
  private size = 0;
  private message?: string;
  private readonly usage = new Map<string, { tokens: number; cost: number }>();

  /** The final message: what came after the last tool call, each time that it stopped. */
  get text(): string {
    return this.earlier + this.pieces.join("");
  }

  take(event: AgentEvent): void {
    this.heard = true;
    const goesOn = event.type === "text" || event.type === "tool";
    if (event.type === "sent-back" || (goesOn && this.answered)) this.keepAsEarlier();
    if (event.type === "text") this.addText(event.id, event.text);
    else if (event.type === "tool") {
      this.addText(undefined, "");
      keepLatest(this.calls.add(callDigest(event.name, event.input)));
    } else if (event.type === "usage") this.addUsage(event);
    else if (event.type === "denied" && this.denied.length < KEPT) this.denied.push(event.what);
    else if (event.type === "error") this.error = event;
    else if (event.type === "recovered") this.error = undefined;
    else if (event.type === "limit") this.resetAt = event.resetAt;
    else if (event.type === "jobs") this.jobs = event.commands;
    else if (event.type === "answered") {
      this.answered = true;
      this.abandoned = this.jobs;
      if (!this.size && event.reply) this.addText("", String(event.reply));
    }
  }

  private keepAsEarlier(): void {
    this.earlier = this.text.slice(-LIMITS.reply).replace(/(?<=[^\n])$/, "\n");
    this.pieces = [];
    this.size = 0;
    this.answered = false;
  }

  private addText(id: string | undefined, text: string): void {
    if (id !== this.message) {
      this.pieces = [];
      this.size = 0;
      this.message = id;
    }
    this.pieces.push(text);
    this.size += text.length;
    while (this.size > LIMITS.reply && this.pieces.length > 1) this.size -= this.pieces.shift()?.length ?? 0;
  }

  private addUsage({ id, tokens, cost }: Extract<AgentEvent, { type: "usage" }>): void {
    const amount = (value: unknown) => (Number.isFinite(value) ? Math.max(0, Number(value)) : 0);
    const before =
      id === "total" ? { tokens: this.tokens, cost: this.cost ?? 0 } : (this.usage.get(id) ?? { tokens: 0, cost: 0 });
    const now = { tokens: Math.max(before.tokens, amount(tokens)), cost: Math.max(before.cost, amount(cost)) };
    this.tokens += now.tokens - before.tokens;
    if (cost !== undefined) this.cost = (this.cost ?? 0) + now.cost - before.cost;
    // Amp's messages have no id, and are each reported once.
    if (id) keepLatest(this.usage.set(id, now));
  }
}

/** The same call has the same digest, however the agent describes it. */
export function callDigest(name: string, input: unknown): string {
  return digest(name + JSON.stringify(input, (key, value: unknown) => (key === "description" ? undefined : value)));
}

export function keepLatest(items: Set<string> | Map<string, unknown>): void {
  if (items.size > KEPT) items.delete(items.keys().next().value ?? "");
}

/** Turns an agent's standard output into events. With no adapter, it is all the reply. */
export function eventStream(
  adapter: Adapter | undefined,
  onEvent: (event: AgentEvent) => void,
): { write(chunk: Buffer): void; end(): void } {
  if (!adapter) {
    const decoder = new StringDecoder();
    return { write: (chunk) => onEvent({ type: "text", id: "", text: decoder.write(chunk) }), end() {} };
  }
  const read = adapter.reader();
  return splitLines((bytes) => {
    const line = parseLine<never>(bytes);
    // A line of a shape that we do not expect is passed over.
    const events = (line && orUndefined(() => [...read(line)].filter(isWellFormed))) ?? [];
    for (const event of events) onEvent(event);
  });
}

function isWellFormed(event: AgentEvent): boolean {
  const fields: Record<string, unknown> = event;
  if (event.type === "tool") callDigest(event.name, event.input);
  return ["text", "name", "what", "message", "reply"].every((key) =>
    ["string", "undefined"].includes(typeof fields[key]),
  );
}
