import { memo } from "react";
import { Link } from "wouter";
import type { Conversation } from "../api/types";
import { useShortPath } from "../connection/host";
import { count, size, time } from "../ui/format";
import { Trouble } from "../ui/Trouble";
import { importAll, useImporting } from "./importing";

export const ConversationRow = memo(function ConversationRow({
  conversation,
}: {
  conversation: Conversation;
}) {
  const { agent, bytes, dir, file, has_new, title, updated_at } = conversation;
  const short = useShortPath();
  const outcome = useImporting(({ outcomes }) => outcomes[file]);
  const isRunning = useImporting(({ run }) => run !== undefined);
  const isCurrent = useImporting(({ run }) => run?.file === file);
  // The list is read again only once the whole run has ended.
  const thread = conversation.thread ?? (isRunning ? outcome?.thread : undefined);
  return (
    <li>
      <div className="grow">
        <p className="clip">{title}</p>
        <small>{[agent, short(dir), time(updated_at), size(bytes)].join(" · ")}</small>
        {outcome?.thread && (
          <small className="added">
            {outcome.added > 0 ? `${count(outcome.added, "item")} added` : "Nothing new"}
          </small>
        )}
        {Object.entries(outcome?.skipped ?? {}).map(([why, lines]) => (
          <small key={why} className="skipped">
            Skipped {count(lines, "line")}: {why}
          </small>
        ))}
        <Trouble error={outcome?.error} />
      </div>
      {isCurrent && <span className="spinner" role="img" aria-label="importing" />}
      {thread && (
        <Link className="button" href={`/t/${thread}`}>
          Open
        </Link>
      )}
      {/* One whose thread was deleted has nothing new, but can be brought back. */}
      {(has_new || !thread) && !isRunning && (
        <button type="button" className="button" onClick={() => importAll([conversation])}>
          {thread ? "Update" : "Import"}
        </button>
      )}
    </li>
  );
});
