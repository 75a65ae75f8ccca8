import { useAgent, useCatalog } from "../api/queries";
import type { Thread } from "../api/types";
import { ForgeNotices } from "../branch/ForgeNotices";
import { Composer } from "../composer/Composer";
import { Queue } from "../composer/Queue";
import { Settings } from "../composer/Settings";
import { HeldCalls } from "../connection/HeldCalls";
import { submit } from "../connection/outbox";
import { watched } from "../gestures/arrivals";
import { Moving } from "../machines/Moving";
import { machineOf } from "../machines/machines";
import { Unreachable } from "../machines/Unreachable";
import { Requests } from "../requests/Requests";
import { SHORTCUTS, useShortcut } from "../ui/shortcuts";
import { change, stop } from "./actions";
import { Background } from "./Background";
import { Halt } from "./Halt";
import { KeptWorktree } from "./KeptWorktree";
import { Leftovers } from "./Leftovers";
import { PendingMode } from "./PendingMode";
import { Usage } from "./Usage";
import { hasWorkToStop, isBusy } from "./work";

/** Under the transcript: all that waits for the user or for its turn, and the composer. */
export function Dock({ thread, onSend }: { thread: Thread; onSend(): void }) {
  const agent = useAgent(thread);
  const catalog = useCatalog(thread);
  const { id } = thread;
  const busy = isBusy(thread);
  useShortcut(SHORTCUTS.stop, hasWorkToStop(thread) ? () => stop(id) : undefined);
  return (
    <div className="dock column" ref={watched}>
      <Requests thread={thread} />
      <div className="stack">
        <Moving thread={thread} />
        <Unreachable thread={thread} />
        <Halt thread={thread} />
        <KeptWorktree thread={thread} />
        <ForgeNotices thread={thread} />
        <PendingMode thread={thread} />
        <Background thread={thread} />
        <Queue thread={thread} />
        <HeldCalls place={id} />
        <Leftovers thread={thread} />
      </div>
      <Composer
        place={id}
        folder={{ machine: machineOf(thread), path: thread.dir, thread: thread.id }}
        commands={catalog?.commands}
        placeholder={busy ? "Queue a message…" : `Message ${thread.agent}…`}
        canSteer={thread.state === "working" && agent?.features.includes("steer")}
        onStop={busy ? () => stop(id) : undefined}
        onSend={(draft, steer) => {
          onSend();
          return submit({ type: "send", thread: id, draft, steer });
        }}
      >
        <Settings
          agent={agent}
          models={catalog?.models}
          chosen={thread}
          runningMode={thread.running_mode}
          onChange={(changes) => change(id, changes)}
        />
        <Usage thread={thread} />
      </Composer>
    </div>
  );
}
