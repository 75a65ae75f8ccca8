import { CornerLeftUp, Ellipsis } from "lucide-react";
import { Link } from "wouter";
import { useAgent } from "../api/queries";
import type { Thread } from "../api/types";
import { useShortPath } from "../connection/host";
import { IconButton } from "../ui/IconButton";
import { Menu } from "../ui/Menu";
import { actionsOn } from "./actions";

/** What follows a thread's title, along the top of its screen. */
export function ThreadBar({ thread }: { thread: Thread }) {
  const short = useShortPath();
  return (
    <>
      <span className="grow clip muted wide-only" title={thread.dir}>
        {short(thread.dir)} · {thread.agent}
      </span>
      {thread.archived && <span className="tag">Archived</span>}
      {thread.parent && (
        <Link className="button" href={`/t/${thread.parent}`}>
          <CornerLeftUp /> Parent
        </Link>
      )}
      <Menu
        trigger={<IconButton icon={Ellipsis} label="Thread actions" />}
        actions={actionsOn(thread, useAgent(thread))}
      />
    </>
  );
}
