import type { Thread } from "../api/types";
import type { Action } from "../ui/Menu";
import { useRunningCall } from "./calls";
import type { BranchStatus } from "./status";
import { stepActions, watchActions } from "./steps";

/** The branch's entries in the thread's menu. No step is offered while another is under way. */
export function useBranchActions(thread: Thread, status: BranchStatus | undefined): Action[] {
  const runningCall = useRunningCall(thread.id);
  const steps = status && !runningCall ? stepActions(thread, status) : [];
  return [...steps, ...watchActions(thread)];
}
