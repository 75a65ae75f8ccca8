import { watched } from "../gestures/arrivals";
import { visible } from "../text/visible";
import { Dialog } from "../ui/Dialog";
import { Trouble } from "../ui/Trouble";
import { useDialogCall } from "./useDialogCall";

interface Props {
  thread: string;
  files: string[];
  onClose(): void;
}

export function ConflictDialog({ thread, files, onClose }: Props) {
  const { isBusy, error, make } = useDialogCall(thread, onClose);
  const resolve = () => make({ type: "sync", body: { resolve: true } });
  return (
    <Dialog title="The sync has conflicts" onClose={onClose}>
      <p>Nothing was merged in. The agent can take the merge over, and resolve these files:</p>
      <ul className="card list dense conflicts" aria-label="Conflicting files">
        {files.map((file) => (
          <li key={file}>{visible(file)}</li>
        ))}
      </ul>
      <Trouble error={error} />
      {/* The host's answer opens this, so a hand may be on its way to something else. */}
      <div className="buttons" ref={watched}>
        <button type="button" className="button" onClick={onClose}>
          {isBusy ? "Close" : "Cancel"}
        </button>
        <button type="button" className="button primary" disabled={isBusy} onClick={resolve}>
          Have the agent resolve them
        </button>
      </div>
    </Dialog>
  );
}
