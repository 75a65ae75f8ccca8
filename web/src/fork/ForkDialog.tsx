import { useState } from "react";
import { navigate } from "wouter/use-browser-location";
import { useStore } from "zustand";
import { api, reply } from "../api/client";
import { useAgentsBeside } from "../api/queries";
import type { Response } from "../api/types";
import { rewoundRangeOf } from "../rewind/rewound";
import type { OpenThread } from "../thread/OpenThread";
import { Quote } from "../transcript/Quote";
import { Choice } from "../ui/Choice";
import { Dialog } from "../ui/Dialog";
import { showDialog } from "../ui/Overlay";
import { randomKey } from "../ui/randomKey";
import { inform } from "../ui/Toasts";
import { Trouble } from "../ui/Trouble";

export function askToFork(open: OpenThread, response: Response) {
  showDialog((close) => <ForkDialog open={open} response={response} onClose={close} />);
}

const OVERTAKEN = "This response has been rewound since you chose it, so it cannot be forked from.";

function ForkDialog({ open, response, onClose }: { open: OpenThread; response: Response; onClose(): void }) {
  const id = open.thread;
  const thread = useStore(open.shown, ({ page }) => page?.thread);
  const agents = useAgentsBeside(thread);
  // Each choice has a key of its own, so that trying it again never makes a second fork.
  const [choice, setChoice] = useState<{ agent?: string; key: string }>(() => ({ key: randomKey() }));
  const [progress, setProgress] = useState<{ isBusy?: boolean; error?: unknown }>({});

  const others = agents.filter(
    ({ name, installed, protocol }) => installed && name !== thread?.agent && protocol !== "demo",
  );
  // The host would refuse it, since another response gets its number after a rewind.
  const isOvertaken = thread !== undefined && rewoundRangeOf(thread, response.id) !== undefined;
  const fork = async () => {
    setProgress({ isBusy: true });
    try {
      const params = { path: { id }, header: { "Idempotency-Key": choice.key } };
      const body = { at: response.number, shown: response.id, agent: choice.agent };
      const { id: forked, notes = [] } = await reply(api.POST("/api/threads/{id}/fork", { params, body }));
      for (const note of notes) inform(note, { stays: true });
      onClose();
      if (location.pathname === `/t/${id}`) navigate(`/t/${forked}`);
    } catch (error) {
      setProgress({ error });
    }
  };
  return (
    <Dialog title="Fork from this response" onClose={onClose}>
      <Quote response={response} hasAnswer />
      <p>
        A new thread gets the conversation up to the end of this response. In a git repository it also gets
        the files as they were then, in a worktree of its own. This thread stays as it is.
      </p>
      {others.length > 0 && (
        <Choice
          name="Agent"
          options={[
            { value: undefined, label: "The same agent" },
            ...others.map(({ name }) => ({ value: name, label: name })),
          ]}
          value={choice.agent}
          disabled={progress.isBusy}
          onChange={(agent) => setChoice({ agent, key: randomKey() })}
        />
      )}
      {choice.agent && <p className="muted">Another agent starts from a recap of the conversation.</p>}
      <Trouble error={isOvertaken ? OVERTAKEN : progress.error} />
      <div className="buttons">
        <button type="button" className="button" onClick={onClose}>
          {progress.isBusy ? "Close" : "Cancel"}
        </button>
        <button
          type="button"
          className="button primary"
          disabled={progress.isBusy || isOvertaken}
          onClick={fork}
        >
          {progress.isBusy ? "Forking…" : "Fork"}
        </button>
      </div>
    </Dialog>
  );
}
