import { useState } from "react";
import { usageLabel } from "../thread/Usage";
import { dayWithWeekday, shortDay } from "./days";
import type { Measure } from "./measures";
import type { Sum } from "./useUsage";

/** The scale ends at one of these times a power of ten. Each has a round half, for the line in the middle. */
const SCALE_ENDS = [2, 3, 4, 6, 8, 10];

function scaleEndFor(amount: number): number {
  const power = 10 ** Math.floor(Math.log10(amount));
  const end = SCALE_ENDS.find((end) => end * power >= amount) ?? 10;
  return end * power;
}

/** A bar for each day. The line above has the figures of the day that is pointed at, or else of the last. */
export function DayChart({ days, measure }: { days: Sum[]; measure: Measure }) {
  const [pointedAt, setPointedAt] = useState<string>();
  const first = days.at(0);
  const last = days.at(-1);
  if (!first || !last) return null;

  const chosen = days.find(({ key }) => key === pointedAt) ?? last;
  const scaleEnd = scaleEndFor(Math.max(measure.shortestScale, ...days.map(measure.of)));
  return (
    <figure className="day-chart card">
      <figcaption>
        <b>{dayWithWeekday(chosen.key)}</b> <span className="muted">{usageLabel(chosen) || "No usage"}</span>
      </figcaption>
      <div className="scale" aria-hidden="true">
        <small>{measure.format(scaleEnd)}</small>
        <small>{measure.format(scaleEnd / 2)}</small>
        <small>0</small>
      </div>
      <div className="bars" role="img" aria-label={`${measure.name} by day`}>
        {days.map((day) => (
          <div key={day.key} data-chosen={day === chosen} onPointerEnter={() => setPointedAt(day.key)}>
            {measure.of(day) > 0 && <div style={{ height: `${(measure.of(day) / scaleEnd) * 100}%` }} />}
          </div>
        ))}
      </div>
      <div className="dates" aria-hidden="true">
        <small>{shortDay(first.key)}</small>
        <small>{shortDay(last.key)}</small>
      </div>
    </figure>
  );
}
