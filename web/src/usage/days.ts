// Calendar days in this device's time zone, written as the host writes them: `2027-01-31`.

const SHORT = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });
const WITH_WEEKDAY = new Intl.DateTimeFormat(undefined, { weekday: "short", month: "short", day: "numeric" });

const twoDigits = (number: number) => String(number).padStart(2, "0");

/** The last `count` days in their order, of which today is the last. */
export function lastDays(count: number, now: number): string[] {
  const days = [];
  for (let daysAgo = count - 1; daysAgo >= 0; daysAgo--) {
    const date = new Date(now);
    date.setDate(date.getDate() - daysAgo);
    days.push(`${date.getFullYear()}-${twoDigits(date.getMonth() + 1)}-${twoDigits(date.getDate())}`);
  }
  return days;
}

/** A date with no time would be read as UTC's midnight, which is the day before in the Americas. */
const noonOf = (day: string) => new Date(`${day}T12:00`);

export const shortDay = (day: string) => SHORT.format(noonOf(day));

export const dayWithWeekday = (day: string) => WITH_WEEKDAY.format(noonOf(day));

export const zoneName = () => Intl.DateTimeFormat().resolvedOptions().timeZone;

/** The zone's present offset as a rule for `TZ`, which like `getTimezoneOffset` counts westwards. */
export function zoneRule(): string {
  const offset = new Date().getTimezoneOffset();
  const minutes = Math.abs(offset);
  return `LOCAL${offset < 0 ? "-" : "+"}${Math.floor(minutes / 60)}:${twoDigits(minutes % 60)}`;
}
