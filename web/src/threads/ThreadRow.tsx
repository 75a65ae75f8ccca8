import { memo } from "react";
import { Link } from "wouter";
import type { Thread } from "../api/types";
import { BranchMark } from "../branch/PullRequestTag";
import { isElsewhere } from "../machines/machines";
import { baseName } from "../ui/format";
import { StateMark } from "./StateMark";
import { needsUser } from "./sections";

interface Props {
  thread: Thread;
  age: string;
  isCurrent: boolean;
}

/** One thread's change must not draw the hundreds of others again. */
export const ThreadRow = memo(function ThreadRow({ thread, age, isCurrent }: Props) {
  const title = thread.name ? `${thread.name}: ${thread.title}` : thread.title;
  return (
    <Link
      className={`side-row thread-row ${thread.unread ? "unread" : ""}`}
      href={`/t/${thread.id}`}
      aria-current={isCurrent ? "page" : undefined}
      title={title}
    >
      <StateMark thread={thread} />
      <span className="grow clip">
        {title}
        {needsUser(thread) && !thread.parent && (
          <small className="clip">
            {baseName(thread.project)} · {thread.requests[0]?.title ?? "Paused"}
          </small>
        )}
      </span>
      {isElsewhere(thread) && (
        <span className={`tag clip ${thread.unreachable ? "waiting" : ""}`}>{thread.machine}</span>
      )}
      {(!isElsewhere(thread) || thread.pull_request || thread.merged) && <BranchMark thread={thread} />}
      <small>{age}</small>
    </Link>
  );
});
