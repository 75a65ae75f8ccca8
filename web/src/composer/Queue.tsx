import { ArrowUp, CornerDownRight, Paperclip, Pencil, X } from "lucide-react";
import { useState } from "react";
import { api, reply } from "../api/client";
import type { Message, Schemas, Thread } from "../api/types";
import { submit } from "../connection/outbox";
import { resume } from "../thread/actions";
import { Dialog } from "../ui/Dialog";
import { IconButton } from "../ui/IconButton";
import { complain } from "../ui/Toasts";

/** The thread gives only the start of a long message. */
async function wholeOf(thread: string, message: Message): Promise<Message | undefined> {
  if (!message.clipped) return message;
  const params = { path: { id: thread }, query: { whole: true, folded: true, limit: 1 } };
  const { queue } = await reply(api.GET("/api/threads/{id}", { params }));
  return queue.find(({ id }) => id === message.id);
}

export function Queue({ thread: { id: thread, queue, queue_held } }: { thread: Thread }) {
  const [editing, setEditing] = useState<Message>();
  const edit = (message: number, changes: Schemas["EditQueued"]) =>
    submit({ type: "edit", thread, message, changes });
  // Those that steer come first. They are on their way to the agent, and have no place in the queue.
  const steering = queue.filter((message) => message.steer).length;
  return (
    <>
      {queue.length > 0 && (
        <ul className="tray" aria-label="Queue">
          {queue_held && (
            <li>
              <span className="grow muted">The queue is on hold.</span>
              <button type="button" className="button" onClick={() => resume(thread)}>
                Send now
              </button>
            </li>
          )}
          {queue.map((message, index) => (
            <li key={message.id}>
              <CornerDownRight />
              <span className="grow clip">{message.text}</span>
              {message.attachments.length > 0 && <Paperclip role="img" aria-label="with files" />}
              <small className="wide-only">{message.steer ? "Steering" : "Queued"}</small>
              {!message.steer && (
                <div className="buttons">
                  <IconButton
                    icon={ArrowUp}
                    label="Move up"
                    disabled={index === steering}
                    onClick={() => edit(message.id, { position: index - steering - 1 })}
                  />
                  <IconButton
                    icon={Pencil}
                    label="Edit"
                    onClick={() => wholeOf(thread, message).then(setEditing, complain)}
                  />
                  <IconButton
                    icon={X}
                    label="Remove"
                    onClick={() => submit({ type: "withdraw", thread, message: message.id })}
                  />
                </div>
              )}
            </li>
          ))}
        </ul>
      )}
      {editing && (
        <Editor
          initial={editing.text}
          isGone={!queue.some(({ id }) => id === editing.id)}
          onSave={(prompt) => edit(editing.id, { prompt })}
          onClose={() => setEditing(undefined)}
        />
      )}
    </>
  );
}

interface EditorProps {
  initial: string;
  isGone: boolean;
  onSave(text: string): void;
  onClose(): void;
}

/** It stays open when its message leaves the queue, so that what was typed can still be copied. */
function Editor({ initial, isGone, onSave, onClose }: EditorProps) {
  const [text, setText] = useState(initial);
  const save = () => {
    onSave(text);
    onClose();
  };
  return (
    <Dialog title="Edit the queued message" onClose={onClose}>
      <textarea
        aria-label="Queued message"
        rows={6}
        value={text}
        onChange={(event) => setText(event.target.value)}
      />
      <div className="buttons">
        {isGone && <p className="grow warning-text">This message has left the queue.</p>}
        <button type="button" className="button primary" disabled={isGone || !text.trim()} onClick={save}>
          Save
        </button>
      </div>
    </Dialog>
  );
}
