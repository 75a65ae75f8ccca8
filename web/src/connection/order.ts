// Which held calls wait for which. Calls are made in the order in which the user gave them, except that
// a slow one must not delay another thread, or keep the user from reining in an agent.

import { type Call, placeOf } from "./calls";

const hasFiles = (call: Call) => "draft" in call && call.draft.files.length > 0;

/** Whether the call can set an agent to work. */
function startsWork(call: Call): boolean {
  return ["start", "send", "sendNow", "sendComment", "continue", "answer"].includes(call.type);
}

/** Whether the call stops the thread's own work, and not just one subagent or command. */
function stopsWork(call: Call): boolean {
  if (call.type === "stop") return !call.part?.subagent;
  return call.type === "change" && call.changes.archived === true;
}

export function waitsFor(later: Call, earlier: Call): boolean {
  if (placeOf(later) !== placeOf(earlier)) return false;
  if (later.type === "stop") return false;
  // An upload can take minutes. Only other messages wait for it, so that they arrive in order.
  if (hasFiles(earlier)) return "draft" in later;
  return true;
}

/** Whether `earlier`, if it were made after `later`, would start work that the user has stopped. */
export function cancels(later: Call, earlier: Call): boolean {
  return placeOf(later) === placeOf(earlier) && stopsWork(later) && startsWork(earlier);
}
