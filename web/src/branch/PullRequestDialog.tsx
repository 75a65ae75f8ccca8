import { useState } from "react";
import { Agreement } from "../machines/Agreement";
import { Dialog } from "../ui/Dialog";
import { count } from "../ui/format";
import { Trouble } from "../ui/Trouble";
import { concernOf } from "./calls";
import type { BranchStatus } from "./status";
import { useDialogCall } from "./useDialogCall";

interface Props {
  thread: string;
  /** As it was when the dialog opened. The host pushes no other commit. */
  status: BranchStatus;
  onClose(): void;
}

export function PullRequestDialog({ thread, status, onClose }: Props) {
  const { isBusy, error, make } = useDialogCall(thread, onClose);
  const [title, setTitle] = useState(status.title);
  const [description, setDescription] = useState(status.description);
  const [draft, setDraft] = useState(false);
  const [watch, setWatch] = useState(false);
  const open = (confirmed?: string) =>
    make({ type: "push", body: { title, description, draft, watch, shown: status.commit, confirmed } });

  const concern = concernOf(error);
  if (concern) {
    return (
      <Agreement
        title="Push this branch?"
        concern={concern}
        onAgree={() => open(concern)}
        onClose={onClose}
      />
    );
  }
  return (
    <Dialog title="Open a pull request" onClose={onClose}>
      <p className="named">
        This pushes {count(status.commits_ahead, "commit")} of <b>{status.branch}</b> to {status.remote}.
        {status.uncommitted && " Uncommitted changes are left out."}
      </p>
      <input aria-label="Title" value={title} onChange={(event) => setTitle(event.target.value)} />
      <textarea
        aria-label="Description"
        rows={8}
        value={description}
        onChange={(event) => setDescription(event.target.value)}
      />
      <div className="choice">
        <label>
          <input type="checkbox" checked={draft} onChange={() => setDraft(!draft)} />
          As a draft
        </label>
        <label>
          <input type="checkbox" checked={watch} onChange={() => setWatch(!watch)} />
          Watch: the agent gets its feedback, and fixes are pushed
        </label>
      </div>
      <Trouble error={error} />
      <div className="buttons">
        <button type="button" className="button" onClick={onClose}>
          {isBusy ? "Close" : "Cancel"}
        </button>
        <button type="button" className="button primary" disabled={isBusy} onClick={() => open()}>
          {isBusy ? "Pushing…" : "Push and open"}
        </button>
      </div>
    </Dialog>
  );
}
