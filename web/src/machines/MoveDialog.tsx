import { TriangleAlert } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { api, Refusal, reply } from "../api/client";
import type { Schemas, Thread } from "../api/types";
import { useList } from "../threads/list";
import { Choice } from "../ui/Choice";
import { Dialog } from "../ui/Dialog";
import { showDialog } from "../ui/Overlay";
import { randomKey } from "../ui/randomKey";
import { complain, inform } from "../ui/Toasts";
import { Trouble } from "../ui/Trouble";
import { Agreement } from "./Agreement";
import { isElsewhere, machineOf, useDestinations } from "./machines";

export function askToMove(thread: Thread, { abandon = false } = {}) {
  showDialog((close) => <MoveDialog key={randomKey()} thread={thread} abandon={abandon} onClose={close} />);
}

interface Props {
  thread: Thread;
  abandon: boolean;
  onClose(): void;
}

/** It is open while the host checks the move. Once that has begun, the thread itself shows how far it is. */
function MoveDialog({ thread, abandon, onClose }: Props) {
  const destinations = useDestinations(thread, { abandon });
  const [to, setTo] = useState(destinations[0]);
  const { progress, move, reset } = useMove(thread.id, onClose);
  const hasBegun = useList(({ threads }) => Boolean(threads[thread.id]?.moving));
  useEffect(() => {
    if (hasBegun) onClose();
  }, [hasBegun, onClose]);

  if (to === undefined) return null;
  const { isBusy, error } = progress;
  if (error instanceof Refusal && error.problem.code === "unconfirmed") {
    const concern = error.problem.message;
    return (
      <Agreement
        title={`Move this thread to ${to}?`}
        concern={concern}
        onAgree={() => move({ to, abandon, confirmed: concern })}
        onClose={onClose}
      />
    );
  }
  const from = machineOf(thread);
  // Nobody watches the machine of a thread that has nothing going on, so only a move finds that it is gone.
  const offersAbandon =
    !abandon && isElsewhere(thread) && error instanceof Refusal && error.problem.code === "unreachable";
  const label = abandon ? `Abandon and move to ${to}` : `Move to ${to}`;
  return (
    <Dialog title={abandon ? `Abandon ${from}?` : "Move this thread"} onClose={onClose}>
      {abandon ? <AbandonWarning machine={from} /> : <WhatMoves machine={from} />}
      {destinations.length > 1 && (
        <Choice
          name="Machine"
          options={destinations.map((name) => ({ value: name, label: name }))}
          value={to}
          disabled={isBusy}
          onChange={(name) => {
            setTo(name);
            reset();
          }}
        />
      )}
      <Trouble error={error} />
      <div className="buttons wrapping">
        {offersAbandon && (
          <button type="button" className="button" onClick={() => askToMove(thread, { abandon: true })}>
            Abandon {from}…
          </button>
        )}
        <button type="button" className="button" onClick={onClose}>
          {isBusy ? "Close" : "Cancel"}
        </button>
        <button
          type="button"
          className={abandon ? "button danger" : "button primary"}
          disabled={isBusy}
          onClick={() => move({ to, abandon })}
        >
          {isBusy ? `Checking ${to}…` : label}
        </button>
      </div>
    </Dialog>
  );
}

/** The call outlasts the dialog, so its outcome goes into a toast if that has closed. */
function useMove(id: string, onMoved: () => void) {
  const [progress, setProgress] = useState<{ isBusy?: boolean; error?: unknown }>({});
  const key = useRef(randomKey());
  const isOpen = useRef(false);
  useEffect(() => {
    isOpen.current = true;
    return () => {
      isOpen.current = false;
    };
  }, []);

  const move = async (body: Schemas["NewMove"]) => {
    setProgress({ isBusy: true });
    try {
      const params = { path: { id }, header: { "Idempotency-Key": key.current } };
      const { notes = [] } = await reply(api.POST("/api/threads/{id}/move", { params, body }));
      for (const note of notes) inform(note, { stays: true });
      onMoved();
    } catch (error) {
      // After a refusal, another try is another move. After a lost answer it is the same one.
      if (error instanceof Refusal) key.current = randomKey();
      if (isOpen.current) setProgress({ error });
      else if (!(error instanceof Refusal))
        complain("The host is out of reach. A move that has begun goes on.");
      else if (error.problem.code === "unconfirmed")
        complain(`The thread did not move, since ${error.message}`);
      else complain(error);
    }
  };
  const reset = () => {
    key.current = randomKey();
    setProgress({});
  };
  return { progress, move, reset };
}

function WhatMoves({ machine }: { machine: string }) {
  return (
    <p className="named">
      It leaves <b>{machine}</b> with its conversation, its branch and its uncommitted files, and goes on in a
      new worktree. Ignored and very large files stay behind.
    </p>
  );
}

function AbandonWarning({ machine }: { machine: string }) {
  return (
    <>
      <p className="warning-text named">
        <TriangleAlert />
        <span>Do this only if {machine} is gone for good. It cannot be undone.</span>
      </p>
      <dl className="facts">
        <dt>Files</dt>
        <dd>The thread goes on from the last snapshot that came home, without what was changed since.</dd>
        <dt>Agent</dt>
        <dd>
          The old one may still be acting there. It is ended if {machine} answers again, and nothing more that
          it says enters the thread.
        </dd>
      </dl>
    </>
  );
}
