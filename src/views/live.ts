import { createColors } from "picocolors";
import { MB } from "../common/limits.ts";
import { oneLine } from "../common/text.ts";
import { showMoment } from "../common/units.ts";
import type { Event } from "../state/events.ts";
import type { Activity, Loop } from "../store/loop.ts";
import { showClimb } from "../work/score/words.ts";
import { describe, laneLabel, quoted, TONES } from "./events.ts";
import type { ViewLine } from "./line.ts";
import { figures } from "./overview.ts";
import { paint } from "./paint.ts";

export interface Screen {
  write(text: string): void;
  /** A terminal, with colours wanted. */
  fancy: boolean;
  columns(): number;
}

/** Shows a running loop: the agent's words and tool calls, its events, and a line of figures that stays at the bottom. */
export class LiveView {
  /** For each lane, the start of a line that the agent has not finished. */
  private readonly partial = new Map<string, string>();
  private room = MB;
  private readonly timer?: NodeJS.Timeout;

  constructor(
    private readonly loop: Loop,
    private readonly screen: Screen,
  ) {
    if (screen.fancy) this.timer = setInterval(() => this.print([]), 1000).unref();
  }

  event(event: Event): void {
    if (isToldElsewhere(event)) return;
    const lane = event.lane ?? "";
    this.flush(lane);
    if (event.type === "iteration-started") this.room = MB;
    const told = describe(event.type === "replied" ? { ...event, words: "" } : event);
    const texts = told.flatMap((text) => text.split("\n"));
    const lines = texts.map((text) => ({ text, tone: TONES[event.type] }));
    const gap =
      event.type === "story-started" ||
      event.type === "resumed" ||
      (event.type === "iteration-started" && !event.story);
    if (lines.length) this.print(gap && !lane ? ["", ...lines] : lines, lane);
  }

  activity({ lane, type, text }: Activity): void {
    if (this.room <= 0 || type === "step") return;
    this.room -= text.length;
    if (type === "tool") {
      this.flush(lane);
      this.print([`→ ${text}`], lane);
    } else {
      const lines = `${this.partial.get(lane) ?? ""}${text}`.split("\n");
      this.partial.set(lane, lines.pop() ?? "");
      this.print(lines.map(quoted), lane);
    }
    if (this.room <= 0) this.print(["(the rest of this iteration's output is not shown)"], lane);
  }

  close(): void {
    clearInterval(this.timer);
    for (const lane of this.partial.keys()) this.flush(lane);
    if (this.screen.fancy) this.screen.write("\r\x1b[K");
  }

  private flush(lane: string): void {
    const rest = this.partial.get(lane);
    this.partial.delete(lane);
    if (rest) this.print([quoted(rest)], lane);
  }

  private print(lines: ViewLine[], lane = ""): void {
    const { screen, loop } = this;
    const label = laneLabel(lane);
    const text = lines.map((line) => `${label}${paint(line, screen.fancy)}\n`).join("");
    if (!screen.fancy) return void (text && screen.write(text));
    const { until } = loop.run.waiting ?? {};
    const status = [
      ...(loop.run.climb ? [showClimb(loop.run.climb)] : []),
      ...figures(loop),
      ...(loop.run.ci?.state === "waiting" ? ["waiting for CI"] : []),
      ...(until && until > Date.now() ? [`waiting until ${showMoment(until)}`] : []),
    ].join(" · ");
    screen.write(`\r\x1b[K${text}${createColors(true).cyan(oneLine(status, screen.columns() - 1))}`);
  }
}

/** The banner and the summary have these. */
function isToldElsewhere(event: Event): boolean {
  if (event.type === "resumed") return !event.followUp && !event.recheck;
  if (event.type === "ci") return event.state !== "waiting" && !event.goesOn;
  return ["started", "ended", "published", "spent"].includes(event.type);
}
