import { useState } from "react";
import { Trouble } from "./Trouble";

interface Props {
  label: string;
  busyLabel: string;
  act(): Promise<void>;
  onCancel(): void;
}

/** The buttons of a dialog whose action cannot be undone, with whatever went wrong above them. */
export function LastingAction({ label, busyLabel, act, onCancel }: Props) {
  const [progress, setProgress] = useState<{ isBusy?: boolean; error?: unknown }>({});
  const begin = () => {
    setProgress({ isBusy: true });
    act().catch((error) => setProgress({ error }));
  };
  return (
    <>
      <Trouble error={progress.error} />
      <div className="buttons">
        <button type="button" className="button" onClick={onCancel}>
          Cancel
        </button>
        <button type="button" className="button danger" disabled={progress.isBusy} onClick={begin}>
          {progress.isBusy ? busyLabel : label}
        </button>
      </div>
    </>
  );
}
