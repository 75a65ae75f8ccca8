import { api, reply } from "../api/client";
import type { Thread } from "../api/types";
import { hasWorkToStop } from "../thread/work";
import { Dialog } from "../ui/Dialog";
import { LastingAction } from "../ui/LastingAction";
import { inform } from "../ui/Toasts";

/** Like deleting it is never held, since the worktree may have gained work by the time the host is back. */
export function DiscardDialog({ thread, onClose }: { thread: Thread; onClose(): void }) {
  const discard = async () => {
    const params = { path: { id: thread.id } };
    const body = { archived: true, discard: true };
    const { notes = [] } = await reply(api.PATCH("/api/threads/{id}", { params, body }));
    for (const note of notes) inform(note, { stays: true });
    onClose();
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
      <LastingAction label="Archive and discard" busyLabel="Discarding…" act={discard} onCancel={onClose} />
    </Dialog>
  );
}
