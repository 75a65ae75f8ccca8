import { useState } from "react";
import { api, reply } from "../api/client";
import type { Thread } from "../api/types";
import { hasWorkToStop } from "../thread/work";
import { Dialog } from "../ui/Dialog";
import { inform } from "../ui/Toasts";
import { Trouble } from "../ui/Trouble";

/** Like deleting it is never held, since the worktree may have gained work by the time the host is back. */
export function DiscardDialog({ thread, onClose }: { thread: Thread; onClose(): void }) {
  const [progress, setProgress] = useState<{ isBusy?: boolean; error?: unknown }>({});
  const discard = async () => {
    setProgress({ isBusy: true });
    try {
      const params = { path: { id: thread.id } };
      const body = { archived: true, discard: true };
      const { notes = [] } = await reply(api.PATCH("/api/threads/{id}", { params, body }));
      for (const note of notes) inform(note, { stays: true });
      onClose();
    } catch (error) {
      setProgress({ error });
    }
  };
  return (
    <Dialog title="Archive and discard?" onClose={onClose}>
      <p className="named">
        The worktree of <b>{thread.branch}</b> is removed, even if it holds work that is not merged.
        {hasWorkToStop(thread) && " The thread's work is stopped first."}
      </p>
      <dl className="facts">
        <dt>Goes</dt>
        <dd>Ignored files, new files over 10 MiB, and the branch unless it was renamed.</dd>
        <dt>Stays</dt>
        <dd>The transcript, and a last snapshot. A message to the thread brings its files back.</dd>
      </dl>
      <Trouble error={progress.error} />
      <div className="buttons">
        <button type="button" className="button" onClick={onClose}>
          Cancel
        </button>
        <button type="button" className="button danger" disabled={progress.isBusy} onClick={discard}>
          {progress.isBusy ? "Discarding…" : "Archive and discard"}
        </button>
      </div>
    </Dialog>
  );
}
