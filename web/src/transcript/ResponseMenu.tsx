import { Ellipsis, GitFork, History, PencilLine } from "lucide-react";
import { useStore } from "zustand";
import type { Response } from "../api/types";
import { askToFork } from "../fork/ForkDialog";
import { responseAfter } from "../rewind/goal";
import { askToRewind } from "../rewind/RewindDialog";
import { rewoundRangeOf } from "../rewind/rewound";
import { IconButton } from "../ui/IconButton";
import { type Action, Menu } from "../ui/Menu";
import { useOpenThread } from "./context";

/** The ways back to a response. A subagent has none, since its parent already has its reports. */
export function ResponseMenu({ response }: { response: Response }) {
  const open = useOpenThread();
  const isOffered = useStore(
    open.shown,
    ({ page }) => page && !page.thread.parent && !rewoundRangeOf(page.thread, response.id),
  );
  const hasLater = useStore(open.shown, ({ page }) => page && Boolean(responseAfter(page, response.id)));

  const actions: Action[] = [];
  // Sending it again would pass the forge's words off as the user's.
  if (response.prompt != null && response.sender !== "forge") {
    actions.push({
      label: "Edit and retry",
      detail: "Rewinds this response and all after it",
      icon: PencilLine,
      run: () => askToRewind(open, { type: "retry", response }),
    });
  }
  if (hasLater) {
    actions.push({
      label: "Rewind to here",
      detail: "Keeps this response, and rewinds all after it",
      icon: History,
      run: () => askToRewind(open, { type: "keep", response }),
    });
  }
  if (response.state !== "working") {
    actions.push({
      label: "Fork from here",
      detail: "Goes on from this response in a new thread",
      icon: GitFork,
      run: () => askToFork(open, response),
    });
  }
  if (!isOffered || actions.length === 0) return null;
  return <Menu trigger={<IconButton icon={Ellipsis} label="Retry, rewind or fork" />} actions={actions} />;
}
