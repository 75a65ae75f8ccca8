// The calls that sync, merge and push. Each answers only when it is done, so none is held while the host is away.

import { create } from "zustand";
import { api, Refusal, reply } from "../api/client";
import type { Schemas } from "../api/types";
import { randomKey } from "../ui/randomKey";
import { inform } from "../ui/Toasts";
import { reloadBranchStatus } from "./status";

export type BranchCall =
  | { type: "sync"; body: Schemas["NewSync"] }
  | { type: "merge"; body: Schemas["NewMerge"] }
  | { type: "push"; body: Schemas["NewPullRequest"] };

/** The call that each thread is waiting for, by the thread's id. */
const useRunningCalls = create<Record<string, BranchCall["type"] | undefined>>(() => ({}));

export const useRunningCall = (thread: string) => useRunningCalls((calls) => calls[thread]);

/** Each thread's last call, if its answer was lost. Repeating it with the same key makes it only once. */
const unansweredCalls = new Map<string, { content: string; key: string }>();

export async function callBranch(thread: string, call: BranchCall): Promise<Schemas["BranchOutcome"]> {
  const content = JSON.stringify(call);
  const unanswered = unansweredCalls.get(thread);
  const key = unanswered?.content === content ? unanswered.key : randomKey();
  unansweredCalls.delete(thread);
  useRunningCalls.setState({ [thread]: call.type });
  try {
    return await post(thread, call, key);
  } catch (error) {
    // A sync names no commit, so a later one has more to bring in. It is safe to repeat.
    if (!(error instanceof Refusal) && call.type !== "sync") unansweredCalls.set(thread, { content, key });
    throw error;
  } finally {
    // The step that has just been taken must not be offered again while the next one loads.
    await reloadBranchStatus(thread);
    useRunningCalls.setState({ [thread]: undefined });
  }
}

function post(id: string, call: BranchCall, key: string) {
  const params = { path: { id }, header: { "Idempotency-Key": key } };
  switch (call.type) {
    case "sync":
      return reply(api.POST("/api/threads/{id}/sync", { params, body: call.body }));
    case "merge":
      return reply(api.POST("/api/threads/{id}/merge", { params, body: call.body }));
    case "push":
      return reply(api.POST("/api/threads/{id}/pull-request", { params, body: call.body }));
  }
}

export function showNotes({ notes }: Schemas["BranchOutcome"]) {
  for (const note of notes) inform(note);
}

/** What the host wants the user to agree to, if that is why it refused. */
export function concernOf(error: unknown): string | undefined {
  return error instanceof Refusal && error.problem.code === "unconfirmed" ? error.problem.message : undefined;
}
