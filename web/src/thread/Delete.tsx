import { navigate } from "wouter/use-browser-location";
import { api, reply } from "../api/client";
import type { Thread } from "../api/types";
import { changeComments } from "../changes/comments";
import { dropDraft } from "../composer/draft";
import { useShortPath } from "../connection/host";
import { Dialog } from "../ui/Dialog";
import { LastingAction } from "../ui/LastingAction";
import { inform } from "../ui/Toasts";
import { forgetAllTyped } from "./typed";

/** Unlike other calls it is never held: what cannot be undone is done while the user is there, or not at all. */
export function Delete({ thread, onClose }: { thread: Thread; onClose(): void }) {
  const { id, title, project, branch, agent, state } = thread;
  const short = useShortPath();
  const remove = async () => {
    const { notes = [] } = await reply(api.DELETE("/api/threads/{id}", { params: { path: { id } } }));
    dropDraft(id);
    forgetAllTyped(id);
    changeComments(id, () => []);
    for (const note of notes) inform(note, { stays: true });
    onClose();
    if (location.pathname === `/t/${id}`) navigate("/new", { replace: true });
  };
  return (
    <Dialog title="Delete this thread?" onClose={onClose}>
      <p className="named">
        <b>{title}</b> cannot be brought back.
        {state !== "idle" && state !== "failed" && " Its work is stopped first."}
      </p>
      <dl className="facts">
        <dt>Goes</dt>
        <dd>
          Its transcript, attachments and snapshots, abide's copy of the agent's history, and all of these for
          its subagents.{branch && " Its worktree and branch, if they hold no work."}
        </dd>
        <dt>Stays</dt>
        <dd>
          The files in {short(project)}, the history that {agent} keeps itself, and your backups.
          {branch && " A worktree with uncommitted or unmerged work."}
        </dd>
      </dl>
      <LastingAction label="Delete" busyLabel="Deleting…" act={remove} onCancel={onClose} />
    </Dialog>
  );
}
