import { CloudOff, Undo2 } from "lucide-react";
import { IconButton } from "../ui/IconButton";
import { describe, placeOf } from "./calls";
import { useIsAway } from "./host";
import { type Held, takeBack, useOutbox } from "./outbox";

/** What the user did at `place` that has yet to reach the host. */
export function HeldCalls({ place }: { place: string }) {
  const calls = useOutbox().filter(({ call, concern }) => placeOf(call) === place && concern === undefined);
  const isStuck = useIsAway() || calls.some(({ isLate }) => isLate);
  // While the host is here, only a start, an upload and the messages behind it take long enough to be worth showing.
  const messages = calls.filter(({ call }) => "draft" in call);
  const shown = isStuck ? calls : messages;
  if (!isStuck && !messages.some(isSlow)) return null;
  if (shown.length === 0) return null;
  return (
    <ul className="tray" aria-label="Not sent yet">
      {shown.map((held) => (
        <li key={held.key}>
          {isStuck ? <CloudOff /> : <span className="spinner" />}
          <span className="grow clip">{describe(held.call).slice(0, 300)}</span>
          <small className="wide-only">{isStuck ? "Sends when the host is back" : "Sending"}</small>
          {(isStuck || !held.isInFlight) && (
            <IconButton icon={Undo2} label="Take back" onClick={() => takeBack(held)} />
          )}
        </li>
      ))}
    </ul>
  );
}

function isSlow({ call }: Held): boolean {
  return call.type === "start" || (call.type === "send" && call.draft.files.length > 0);
}
