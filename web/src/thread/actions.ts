import { Archive, ArchiveRestore, CircleStop, Pencil, Play, Square } from "lucide-react";
import type { Agent, Schemas, Thread } from "../api/types";
import { submit } from "../connection/outbox";
import type { Action } from "../ui/Menu";
import { SHORTCUTS } from "../ui/shortcuts";
import { promptFor } from "../ui/TextPrompt";

export const stop = (thread: string, part?: Schemas["Stop"]) => submit({ type: "stop", thread, part });

export const resume = (thread: string, agent?: string) => submit({ type: "continue", thread, agent });

export const change = (thread: string, changes: Schemas["Configure"]) =>
  submit({ type: "change", thread, changes });

export const isBusy = ({ state }: Thread) => state === "working" || state === "waiting";

/** What can be done to a thread as it stands, for its menu and the palette. */
export function actionsOn(thread: Thread, agent: Agent | undefined): Action[] {
  const { id, state, archived } = thread;
  const rename = () =>
    promptFor({
      title: "Rename the thread",
      initial: thread.title,
      onDone: (title) => change(id, { title }),
    });
  const actions: (Action | false | undefined)[] = [
    (state === "paused" || state === "failed") && { label: "Continue", icon: Play, run: () => resume(id) },
    (isBusy(thread) || state === "paused") && {
      label: "Stop all work",
      icon: Square,
      shortcut: SHORTCUTS.stop,
      run: () => stop(id),
    },
    isBusy(thread) &&
      agent?.features.includes("stop_turn") && {
        label: "Stop this turn",
        detail: "Background work goes on",
        icon: CircleStop,
        run: () => stop(id, { turn: true }),
      },
    { label: "Rename", icon: Pencil, run: rename },
    {
      label: archived ? "Restore" : "Archive",
      detail: isBusy(thread) ? "Also stops its work" : undefined,
      icon: archived ? ArchiveRestore : Archive,
      run: () => change(id, { archived: !archived }),
    },
  ];
  return actions.flatMap((action) => action || []);
}
