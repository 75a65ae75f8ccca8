import { GitBranch } from "lucide-react";
import type { Thread } from "../api/types";
import { Worded } from "../ui/Worded";

/** Why an archived thread's worktree is still on the disk. */
export function KeptWorktree({ thread }: { thread: Thread }) {
  if (!thread.worktree_kept_because) return null;
  return (
    <ul className="tray" aria-label="Worktree">
      <li title={thread.dir}>
        <GitBranch />
        <span className="grow muted">
          <Worded text={`Its worktree was kept: ${thread.worktree_kept_because}`} />
        </span>
      </li>
    </ul>
  );
}
