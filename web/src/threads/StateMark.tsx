import { CircleAlert, CirclePause, Hand, Unplug } from "lucide-react";
import type { Thread } from "../api/types";

export function StateMark({ thread: { state, unread } }: { thread: Thread }) {
  if (state === "idle" && !unread) return <span className="mark" />;
  return (
    <span className={`mark ${state}`} role="img" aria-label={state === "idle" ? "unread" : state}>
      {state === "working" && <span className="spinner" />}
      {state === "waiting" && <Hand />}
      {state === "paused" && <CirclePause />}
      {state === "unreachable" && <Unplug />}
      {state === "failed" && <CircleAlert />}
      {state === "idle" && <span className="dot" />}
    </span>
  );
}
