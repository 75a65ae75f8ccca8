import { Square, SquareTerminal } from "lucide-react";
import type { Thread } from "../api/types";
import { Clock } from "../ui/Clock";
import { IconButton } from "../ui/IconButton";
import { stop } from "./actions";

export function Background({ thread }: { thread: Thread }) {
  if (thread.background.length === 0) return null;
  return (
    <ul className="tray" aria-label="Background commands">
      {thread.background.map(({ id, title, command, started_at }) => (
        <li key={id}>
          <SquareTerminal />
          <span className="grow clip" title={command}>
            {title}
          </span>
          <small>
            In the background · <Clock ms={0} tickingFrom={started_at} />
          </small>
          <IconButton
            icon={Square}
            label={`Stop ${title}`}
            onClick={() => stop(thread.id, { subagent: id })}
          />
        </li>
      ))}
    </ul>
  );
}
