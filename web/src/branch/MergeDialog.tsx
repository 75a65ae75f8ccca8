import { useState } from "react";
import { Dialog } from "../ui/Dialog";
import { count } from "../ui/format";
import { Trouble } from "../ui/Trouble";
import type { BranchStatus } from "./status";
import { useDialogCall } from "./useDialogCall";

interface Props {
  thread: string;
  /** As it was when the dialog opened. The host merges no other commit. */
  status: BranchStatus;
  onClose(): void;
}

export function MergeDialog({ thread, status, onClose }: Props) {
  const { isBusy, error, make } = useDialogCall(thread, onClose);
  const [squash, setSquash] = useState(false);
  const [message, setMessage] = useState("");
  const merge = () =>
    make({ type: "merge", body: { squash, message: squash ? message : undefined, shown: status.commit } });
  return (
    <Dialog title="Merge this branch?" onClose={onClose}>
      <p className="named">
        This puts {count(status.commits_ahead, "commit")} of <b>{status.branch}</b> into its base, in your own
        repository. Nothing is pushed.{status.uncommitted && " Uncommitted changes are left out."}
      </p>
      <div className="choice">
        <label>
          <input type="checkbox" checked={squash} onChange={() => setSquash(!squash)} />
          Squash into one commit
        </label>
      </div>
      {squash && (
        <textarea
          aria-label="Commit message"
          placeholder={status.title}
          rows={3}
          value={message}
          onChange={(event) => setMessage(event.target.value)}
        />
      )}
      <Trouble error={error} />
      <div className="buttons">
        <button type="button" className="button" onClick={onClose}>
          {isBusy ? "Close" : "Cancel"}
        </button>
        <button type="button" className="button primary" disabled={isBusy} onClick={merge}>
          {isBusy ? "Merging…" : "Merge"}
        </button>
      </div>
    </Dialog>
  );
}
