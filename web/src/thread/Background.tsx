import { AlarmClock, Square, SquareTerminal } from "lucide-react";
import type { Schemas, Thread } from "../api/types";
import { Clock } from "../ui/Clock";
import { IconButton } from "../ui/IconButton";
import { stop } from "./actions";
import { isBusy } from "./work";

type Work = Schemas["BackgroundView"];

/** The commands that run beside the agent's turns, and the prompts that it has scheduled for itself. */
export function Background({ thread }: { thread: Thread }) {
  const { id, background } = thread;
  if (background.length === 0) return null;
  // Cancelling a wake-up ends the agent, so the host does it singly only when the agent has nothing else.
  const hasOtherWork = background.length > 1 || isBusy(thread);
  const needsStopOfAll = (work: Work) => work.is_wake_up && hasOtherWork;
  return (
    <ul className="tray" aria-label="Background work">
      {background.map((work) => (
        <Row
          key={work.id}
          work={work}
          onStop={needsStopOfAll(work) ? undefined : () => stop(id, { subagent: work.id })}
        />
      ))}
      {background.some(needsStopOfAll) && (
        <li>
          <span className="grow muted">Wake-ups stop only with all other work.</span>
          <button type="button" className="picker" onClick={() => stop(id)}>
            Stop all work
          </button>
        </li>
      )}
    </ul>
  );
}

function Row({ work, onStop }: { work: Work; onStop?(): void }) {
  const { title, command, started_at } = work;
  return (
    <li>
      {work.is_wake_up ? <AlarmClock /> : <SquareTerminal />}
      <span className="grow clip" title={command}>
        {title}
      </span>
      {work.is_wake_up ? (
        <small>Scheduled</small>
      ) : (
        <small>
          In the background · <Clock ms={0} tickingFrom={started_at} />
        </small>
      )}
      {onStop && <IconButton icon={Square} label={`Stop ${title}`} onClick={onStop} />}
    </li>
  );
}
