import { PencilLine, X } from "lucide-react";
import type { Thread } from "../api/types";
import { restoreDraft } from "../composer/draft";
import { useGoneMessages } from "../composer/wholeQueue";
import { typedKeyOf } from "../connection/calls";
import { useOutbox } from "../connection/outbox";
import { IconButton } from "../ui/IconButton";
import { forgetTyped, useAllTyped } from "./typed";
import { answerKey, COMMIT_KEY, editedMessages, editKey } from "./typedKeys";

/** Words that were typed for a request or a queued message which went before they were sent. */
export function Leftovers({ thread }: { thread: Thread }) {
  const typed = useAllTyped(thread.id);
  const beingSent = useOutbox().map(({ call }) => typedKeyOf(call));
  const edited = editedMessages(Object.keys(typed));
  const goneMessages = useGoneMessages(thread, edited);
  const stillQueued = edited.filter((id) => !goneMessages.includes(id));
  const inUse = [COMMIT_KEY, ...thread.requests.map(answerKey), ...stillQueued.map(editKey), ...beingSent];
  const leftovers = Object.entries(typed).filter(([key, { text }]) => text.trim() && !inUse.includes(key));
  if (leftovers.length === 0) return null;

  const moveToComposer = (key: string, text: string) => {
    restoreDraft(thread.id, { text, files: [] });
    forgetTyped(thread.id, key);
  };
  return (
    <ul className="tray" aria-label="Written but not sent">
      {leftovers.map(([key, { text }]) => (
        <li key={key}>
          <PencilLine />
          <span className="grow clip">
            <span className="muted">Not sent:</span> {text.slice(0, 300)}
          </span>
          <button type="button" className="picker" onClick={() => moveToComposer(key, text)}>
            Use as a message
          </button>
          <IconButton icon={X} label="Discard" onClick={() => forgetTyped(thread.id, key)} />
        </li>
      ))}
    </ul>
  );
}
