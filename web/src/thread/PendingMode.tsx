import { Shield } from "lucide-react";
import type { Thread } from "../api/types";
import { modeLabel } from "../composer/modes";

/** Says so while the agent cannot take up the mode that the user chose. */
export function PendingMode({ thread: { mode, running_mode } }: { thread: Thread }) {
  if (!mode || !running_mode) return null;
  return (
    <p className="warning-text pending-mode" role="status">
      <Shield />
      <span>
        Still in {modeLabel(running_mode)} mode. {modeLabel(mode)} applies once the work in hand ends.
      </span>
    </p>
  );
}
