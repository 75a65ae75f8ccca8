const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
const DAY_MS = 24 * HOUR_MS;

/** A running clock, in the form that the host gives finished ones. */
export function duration(ms: number): string {
  const whole = (unitMs: number) => Math.floor(Math.max(ms, 0) / unitMs);
  if (ms >= HOUR_MS) return `${whole(HOUR_MS)}h ${whole(MINUTE_MS) % 60}m`;
  return ms >= MINUTE_MS ? `${whole(MINUTE_MS)}m ${whole(1000) % 60}s` : `${whole(1000)}s`;
}

export function age(ms: number): string {
  if (ms >= DAY_MS) return `${Math.floor(ms / DAY_MS)}d`;
  if (ms >= HOUR_MS) return `${Math.floor(ms / HOUR_MS)}h`;
  return ms >= MINUTE_MS ? `${Math.floor(ms / MINUTE_MS)}m` : "now";
}

const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const COMPACT = new Intl.NumberFormat("en", { notation: "compact" });
const DOLLARS = new Intl.NumberFormat("en", { style: "currency", currency: "USD" });

/** The time, with its date unless that is today. */
export function time(at: number): string {
  const date = DATE.format(at);
  return date === DATE.format(Date.now()) ? TIME.format(at) : `${date}, ${TIME.format(at)}`;
}

/** The same, to end a sentence with. */
export function moment(at: number): string {
  return `${DATE.format(at) === DATE.format(Date.now()) ? "at" : "on"} ${time(at)}`;
}

export const compact = COMPACT.format;

export function cost(usd: number): string {
  return usd < 0.005 ? "<$0.01" : DOLLARS.format(usd);
}

export function size(bytes: number): string {
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), 3);
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${["B", "kB", "MB", "GB"][power]}`;
}

export function count(number: number, one: string, many = `${one}s`): string {
  return `${number.toLocaleString("en")} ${number === 1 ? one : many}`;
}

export function capitalized(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** The host words its problems for a terminal, in lower case and with no full stop. */
export function sentence(text: string): string {
  return capitalized(/[.!?]$/.test(text) ? text : `${text}.`);
}

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1) || path;
}
