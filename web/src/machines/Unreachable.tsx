import { Unplug } from "lucide-react";
import type { Thread } from "../api/types";
import { moment } from "../ui/format";
import { Worded } from "../ui/Worded";
import { askToMove } from "./MoveDialog";
import { machineOf, useDestinations } from "./machines";

const AND = new Intl.ListFormat("en");

/** Why the thread's machine does not answer, what waits for it, and what the user can do. */
export function Unreachable({ thread }: { thread: Thread }) {
  const canAbandon = useDestinations(thread).length > 0 && !thread.moving;
  if (!thread.unreachable) return null;
  const { why, hint, last_contact, pending } = thread.unreachable;
  return (
    <section className="halt card unreachable" aria-label="Unreachable">
      <Unplug />
      <div className="grow">
        <b>{machineOf(thread)} is out of reach</b>
        <p>
          <Worded text={why} /> <Worded text={hint} />
        </p>
        <p>{last_contact ? `Last contact ${moment(last_contact)}. ` : ""}abide keeps trying.</p>
        {pending.length > 0 && <p className="pending">Pending until it answers: {AND.format(pending)}.</p>}
      </div>
      {canAbandon && (
        <div className="buttons">
          <button type="button" className="button" onClick={() => askToMove(thread, { abandon: true })}>
            Abandon…
          </button>
        </div>
      )}
    </section>
  );
}
