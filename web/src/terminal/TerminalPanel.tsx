import { X } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { api, reply } from "../api/client";
import type { Thread } from "../api/types";
import { watched } from "../gestures/arrivals";
import { Dialog } from "../ui/Dialog";
import { IconButton } from "../ui/IconButton";
import { showDialog } from "../ui/Overlay";
import { explain, Trouble } from "../ui/Trouble";
import { Worded } from "../ui/Worded";
import { showTerminal } from "./address";
import { attach, type Status } from "./attach";
import type { Emulator } from "./Emulator";
import { ExtraKeys } from "./ExtraKeys";
import "./terminal.css";

export function TerminalPanel({ thread }: { thread: Thread }) {
  const surface = useRef<HTMLDivElement>(null);
  const [emulator, setEmulator] = useState<Emulator>();
  const [status, setStatus] = useState<Status>({ state: "connecting" });
  const [restarts, setRestarts] = useState(0);

  useEffect(() => {
    const focusedBefore = document.activeElement as HTMLElement | null;
    const loading = import("./Emulator").then(({ Emulator }) => Emulator.load());
    let isClosed = false;
    loading.then(
      (loaded) => {
        if (isClosed || !surface.current) return;
        loaded.open(surface.current);
        setEmulator(loaded);
      },
      () => setStatus({ state: "failed", error: "The terminal could not be loaded. Reload the page." }),
    );
    return () => {
      isClosed = true;
      loading.then((loaded) => loaded.dispose()).catch(() => {});
      focusedBefore?.focus({ preventScroll: true });
    };
  }, []);

  useEffect(() => {
    if (!emulator) return;
    emulator.focus();
    return attach(thread.id, emulator, restarts === 0 ? "if_absent" : "unless_running", setStatus);
  }, [thread.id, emulator, restarts]);

  const isOver = status.state === "ended" || status.state === "refused";
  return (
    <section className="terminal-panel" aria-label="Terminal">
      <header>
        <b>Terminal</b>
        <small className="grow" role="status">
          {describe(status)}
        </small>
        {status.state === "attached" && (
          <button key="end" type="button" className="button" onClick={() => askToEnd(thread.id)}>
            End…
          </button>
        )}
        {isOver && (
          <button
            key="start"
            type="button"
            className="button"
            ref={watched}
            onClick={() => setRestarts(restarts + 1)}
          >
            Start a new one
          </button>
        )}
        <IconButton icon={X} label="Close the terminal's panel" onClick={() => showTerminal(false)} />
      </header>
      <div className="terminal-surface" ref={surface} data-state={status.state} />
      {emulator && <ExtraKeys emulator={emulator} />}
    </section>
  );
}

function describe(status: Status): ReactNode {
  switch (status.state) {
    case "connecting":
      return "Connecting…";
    case "reconnecting":
      return "Reconnecting. What you type meanwhile is dropped.";
    case "attached":
      return null;
    case "ended":
      return <Worded text={status.text} />;
    case "refused":
    case "failed":
      return <Worded text={explain(status.error)} />;
  }
}

function askToEnd(thread: string) {
  showDialog((close) => <EndDialog thread={thread} onClose={close} />);
}

function EndDialog({ thread, onClose }: { thread: string; onClose(): void }) {
  const [error, setError] = useState<unknown>();
  // It does not wait in the outbox, where it could come to end a later terminal.
  const end = () =>
    reply(api.DELETE("/api/threads/{id}/terminal", { params: { path: { id: thread } } })).then(
      onClose,
      setError,
    );
  return (
    <Dialog title="End the terminal?" onClose={onClose}>
      <p>All that runs in it is ended, and its screen is not kept.</p>
      <Trouble error={error} />
      <div className="buttons">
        <button type="button" className="button" onClick={onClose}>
          Cancel
        </button>
        <button type="button" className="button danger" onClick={end}>
          End
        </button>
      </div>
    </Dialog>
  );
}
