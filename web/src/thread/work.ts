import type { Thread } from "../api/types";

/** An unreachable thread is one of the other two, on a machine that does not answer. */
export const isBusy = ({ state }: Thread) =>
  state === "working" || state === "waiting" || state === "unreachable";

/** An idle thread can still have commands in the background, and wake-ups that would start a turn. */
export function hasWorkToStop(thread: Thread): boolean {
  return isBusy(thread) || thread.state === "paused" || thread.background.length > 0;
}

export function canContinue({ state, turn_failed }: Thread): boolean {
  return state === "paused" || state === "failed" || turn_failed === true;
}
