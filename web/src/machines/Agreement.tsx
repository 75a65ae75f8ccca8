import { TriangleAlert } from "lucide-react";
import { agreeTo, takeBack, useOutbox } from "../connection/outbox";
import { watched } from "../gestures/arrivals";
import { Dialog } from "../ui/Dialog";
import { Worded } from "../ui/Worded";

interface Props {
  title: string;
  /** The message of the host's `unconfirmed` error. */
  concern: string;
  onAgree(): void;
  onClose(): void;
}

/** Asks about what the host will not do unless the user agrees. */
export function Agreement({ title, concern, onAgree, onClose }: Props) {
  return (
    <Dialog title={title} onClose={onClose}>
      <p className="warning-text named">
        <TriangleAlert />
        <span>
          <Worded text={concern} />
        </span>
      </p>
      {/* The host's answer opens this, so a hand may be on its way to something else. */}
      <div key={concern} className="buttons" ref={watched}>
        <button type="button" className="button" onClick={onClose}>
          Cancel
        </button>
        <button type="button" className="button primary" onClick={onAgree}>
          Agree and go on
        </button>
      </div>
    </Dialog>
  );
}

/** A new thread that waits for an agreement asks for it on any screen, and after a reload too. */
export function StartAgreement() {
  const held = useOutbox((calls) => calls.find(({ concern }) => concern !== undefined));
  if (held?.concern === undefined) return null;
  return (
    <Agreement
      key={held.key}
      title="Start this thread?"
      concern={held.concern}
      onAgree={() => agreeTo(held)}
      onClose={() => takeBack(held)}
    />
  );
}
