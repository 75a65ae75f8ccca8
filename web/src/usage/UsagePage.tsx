import { useState } from "react";
import { useShortPath } from "../connection/host";
import { compact } from "../ui/format";
import { Trouble } from "../ui/Trouble";
import { DayChart } from "./DayChart";
import { dayWithWeekday } from "./days";
import { COST, costLabel, type Measure, TOKENS } from "./measures";
import { SumTable } from "./SumTable";
import { type PeriodUsage, useUsage } from "./useUsage";
import "./usage.css";

const DAY_COUNTS = [7, 30, 90, 365];

export function UsagePage() {
  const [dayCount, setDayCount] = useState(30);
  const { data: usage, error, isLoading } = useUsage(dayCount);
  return (
    <div className="page usage-page" aria-busy={isLoading}>
      <div className="segments">
        {DAY_COUNTS.map((count) => (
          <button
            key={count}
            type="button"
            aria-pressed={count === dayCount}
            onClick={() => setDayCount(count)}
          >
            {count} days
          </button>
        ))}
      </div>
      <Trouble error={error} />
      {usage && !error && <Report usage={usage} />}
    </div>
  );
}

function Report({ usage }: { usage: PeriodUsage }) {
  const { total, days, projects, agents, agentsWithoutCost } = usage;
  const shortPath = useShortPath();
  if (agents.length === 0)
    return <p className="empty">No tokens were used in the last {days.length} days.</p>;
  return (
    <>
      <dl className="totals">
        <Total name="Cost" value={costLabel(total)} />
        <Total name="Tokens in" value={compact(total.input_tokens)} />
        <Total name="Tokens out" value={compact(total.output_tokens)} />
      </dl>
      <ByDay usage={usage} />
      <section>
        <h2>By project</h2>
        <SumTable heading="Project" sums={projects} nameOf={shortPath} />
      </section>
      <section>
        <h2>By agent</h2>
        <SumTable heading="Agent" sums={agents} />
      </section>
      <small>
        Costs are the agents' own estimates, also under a subscription.
        {agentsWithoutCost.length > 0 && ` No cost is reported by ${agentsWithoutCost.join(", ")}.`}
      </small>
    </>
  );
}

function Total({ name, value }: { name: string; value: string }) {
  return (
    <div>
      <dt className="muted">{name}</dt>
      <dd>{value}</dd>
    </div>
  );
}

function ByDay({ usage: { total, days } }: { usage: PeriodUsage }) {
  const [chosen, setChosen] = useState<Measure>();
  const measure = chosen ?? (total.cost_usd === null ? TOKENS : COST);
  const usedDays = days.filter((day) => TOKENS.of(day) > 0 || COST.of(day) > 0);
  return (
    <section>
      <header>
        <h2>By day</h2>
        <div className="segments">
          {[COST, TOKENS].map((each) => (
            <button
              key={each.name}
              type="button"
              aria-pressed={each === measure}
              onClick={() => setChosen(each)}
            >
              {each.name}
            </button>
          ))}
        </div>
      </header>
      <DayChart days={days} measure={measure} />
      <details>
        <summary>As a table</summary>
        <SumTable heading="Day" sums={usedDays.toReversed()} nameOf={dayWithWeekday} />
      </details>
    </section>
  );
}
