import parseDuration from "parse-duration";

/** A duration such as "1h30m" in milliseconds; 0 when absent. */
export function milliseconds(duration: string | undefined): number {
  return (duration && parseDuration(duration)) || 0;
}

export function showDuration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (ms < 9950) return `${Number((ms / 1000).toFixed(1))}s`;
  if (seconds < 60) return `${seconds}s`;
  const minutes = Math.floor(seconds / 60);
  const text = minutes < 60 ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
  return text.replace(/ 0[ms]$/, "");
}

export function showCount(count: number): string {
  if (count < 10_000) return String(Math.round(count));
  return count < 999_500 ? `${Math.round(count / 1000)}k` : `${Number((count / 1e6).toFixed(2))}M`;
}

export function showCost(dollars: number): string {
  return `$${dollars.toFixed(dollars > 0 && dollars < 0.01 ? 4 : 2)}`;
}

/** Local time, without Intl, which is slow to load. */
export function showClock(time: number | string): string {
  return new Date(time).toTimeString().slice(0, 8);
}

/** The clock, and the date if that is not the day of `now`. */
export function showMoment(time: number, now = Date.now()): string {
  const day = new Date(time).toDateString();
  return day === new Date(now).toDateString() ? showClock(time) : `${day.slice(0, 10)}, ${showClock(time)}`;
}

/** For names of branches and folders: 20261225-053011. */
export function timestamp(): string {
  return new Date().toISOString().slice(0, 19).replace(/[-:]/g, "").replace("T", "-");
}
