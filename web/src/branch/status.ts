// How a thread's branch stands. The feed does not carry it, since the host has to ask git.

import useSWR, { mutate } from "swr";
import { api, reply } from "../api/client";
import type { Schemas, Thread } from "../api/types";
import { useIsAway } from "../connection/host";
import { isBusy } from "../thread/work";

export type BranchStatus = Schemas["BranchStatus"];

/** It is undefined while the thread is at work, and if git cannot tell. */
export function useBranchStatus(thread: Thread): BranchStatus | undefined {
  const { id, branch, archived, moving, pull_request } = thread;
  const isAway = useIsAway();
  const isAtRest = Boolean(branch) && !archived && !moving && !isBusy(thread) && !isAway;
  // A change in any of these can change the next step, so it starts a new load.
  const version = [
    thread.state,
    thread.updated_at,
    thread.last_rewind,
    thread.merged,
    pull_request?.state,
    pull_request?.checks,
    pull_request?.conflicts,
  ];
  const load = () => reply(api.GET("/api/threads/{id}/branch", { params: { path: { id } } }));
  const options = { dedupingInterval: 0, shouldRetryOnError: false };
  const { data, error } = useSWR(isAtRest ? ["branch", id, version] : null, load, options);
  return error ? undefined : data;
}

export async function reloadBranchStatus(thread: string) {
  await mutate((key) => Array.isArray(key) && key[0] === "branch" && key[1] === thread);
}
