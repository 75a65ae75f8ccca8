import {
  ArrowUpRight,
  Check,
  CircleAlert,
  CircleHelp,
  CirclePause,
  CircleStop,
  Hand,
  Users,
} from "lucide-react";
import { Link } from "wouter";
import type { Item, Roster, Subagent } from "../api/types";
import { stop } from "../thread/actions";
import { Clock } from "../ui/Clock";
import { count, duration, time } from "../ui/format";
import { useOpenThread } from "./context";
import { Disclosure, type Opening } from "./Disclosure";

const MARKS = {
  working: <span className="spinner" />,
  waiting: <Hand />,
  paused: <CirclePause />,
  completed: <Check />,
  failed: <CircleAlert />,
  stopped: <CircleStop />,
  unverifiable: <CircleHelp />,
};

export function RosterHead({ roster }: { roster: Roster }) {
  return (
    <div className="line roster">
      <Users /> {count(roster.subagents.length, "subagent")}
      {roster.clock_ms != null && <Clock ms={roster.clock_ms} tickingFrom={roster.ticking_from} />}
    </div>
  );
}

export function SubagentLine({
  subagent,
  latest,
  ...opening
}: Opening & { subagent: Subagent; latest?: Item }) {
  const { thread } = useOpenThread();
  const { id, name, state, label, runs, agent } = subagent;
  // One that was cut off may yet be resumed, unless the user stops it.
  const canStop =
    ["working", "waiting", "paused", "unverifiable"].includes(state) || subagent.stopped_by === "cut_off";
  return (
    <div className="subagent">
      <Disclosure {...opening}>
        <span className={`mark ${state}`}>{MARKS[state]}</span>
        <b className="clip">{name}</b>
        {agent && <span className="tag wide-only">{agent}</span>}
        {runs > 1 && <span className="tag">run {runs}</span>}
        <span className="clip label">{label}</span>
        {state === "working" && !opening.isOpen && latest?.kind === "tool" && (
          <span className="clip aside wide-only">{latest.title}</span>
        )}
      </Disclosure>
      {agent && (
        <Link
          className="icon-button"
          href={`/t/${id}`}
          aria-label={`Open ${name}'s thread`}
          title="Open its thread"
        >
          <ArrowUpRight />
        </Link>
      )}
      {canStop && (
        <button
          type="button"
          className="picker"
          aria-label={`Stop ${name}`}
          onClick={() => stop(thread, { subagent: id })}
        >
          Stop
        </button>
      )}
    </div>
  );
}

export function Runs({ subagent: { history, agent, id } }: { subagent: Subagent }) {
  return (
    <div className="runs">
      <ol>
        {history.map(({ started_at, worked_ms }, index) => (
          <li key={started_at}>
            Run {index + 1} · started {time(started_at)}
            {worked_ms != null && ` · ${duration(worked_ms)}`}
          </li>
        ))}
      </ol>
      {agent && <Link href={`/t/${id}`}>Its work is in a thread of its own, on {agent}</Link>}
    </div>
  );
}
