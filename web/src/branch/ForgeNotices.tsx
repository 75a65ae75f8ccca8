import { MessageSquare, TriangleAlert } from "lucide-react";
import { useState } from "react";
import type { Thread } from "../api/types";
import { count } from "../ui/format";
import { Worded } from "../ui/Worded";
import { HeldComments } from "./HeldComments";

/** Above the composer: why the forge cannot be asked, and the comments that wait for the user. */
export function ForgeNotices({ thread }: { thread: Thread }) {
  const [isReading, setReading] = useState(false);
  const trouble = thread.pull_request?.trouble;
  const held = thread.pull_request?.held_comments ?? [];
  if (isReading && held.length === 0) setReading(false);
  if (!trouble && held.length === 0) return null;
  return (
    <>
      <ul className="tray forge-notices" aria-label="Pull request">
        {trouble && (
          <li>
            <TriangleAlert />
            <span className="grow muted">
              <Worded text={`The pull request may be out of date: ${trouble}`} />
            </span>
          </li>
        )}
        {held.length > 0 && (
          <li>
            <MessageSquare />
            <span className="grow muted">{count(held.length, "comment")} held back from the agent</span>
            <button type="button" className="button" onClick={() => setReading(true)}>
              Read…
            </button>
          </li>
        )}
      </ul>
      {isReading && <HeldComments thread={thread.id} held={held} onClose={() => setReading(false)} />}
    </>
  );
}
