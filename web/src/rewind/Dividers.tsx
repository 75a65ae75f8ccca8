import { History, Undo2 } from "lucide-react";
import { useStore } from "zustand";
import { useOpenThread } from "../transcript/context";
import { Disclosure, type Opening } from "../transcript/Disclosure";
import { count } from "../ui/format";
import { askToRewind } from "./RewindDialog";

/** Stands over responses that are out of the conversation, and opens to show them. */
export function RewoundDivider({
  responses,
  isLast,
  ...opening
}: Opening & { responses: number; isLast: boolean }) {
  return (
    <div className="divider rewind">
      <Disclosure {...opening}>
        <History /> {count(responses, "response")} rewound
      </Disclosure>
      {isLast && <Undo />}
    </div>
  );
}

/** Marks where the last rewind went back to, if it left the conversation alone. */
export function FilesRewoundDivider() {
  return (
    <div className="divider rewind">
      <span className="line">
        <History /> Files rewound to here
      </span>
      <Undo />
    </div>
  );
}

function Undo() {
  const open = useOpenThread();
  const rewind = useStore(open.shown, ({ page }) => page?.thread.last_rewind);
  if (!rewind) return null;
  return (
    <button type="button" className="picker" onClick={() => askToRewind(open, { type: "undo", rewind })}>
      <Undo2 /> Undo…
    </button>
  );
}
