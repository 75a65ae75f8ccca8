// A thread's summary has only the head of a long queue. The rest is fetched, and only while something needs it.

import { useEffect, useState } from "react";
import { api, reply } from "../api/client";
import type { Message, Thread } from "../api/types";
import { useIsAway } from "../connection/host";

/** A thread at work changes many times a second, and its whole queue can be large. */
const PAUSE_BETWEEN_LOADS_MS = 500;

/** Every message that waits, with its whole text. */
export async function loadQueue(thread: string): Promise<Message[]> {
  const params = { path: { id: thread }, query: { whole: true, folded: true, limit: 1 } };
  const { queue } = await reply(api.GET("/api/threads/{id}", { params }));
  return queue;
}

export const queueLength = (thread: Thread) => thread.queue_length ?? thread.queue.length;

/** Whether more messages wait than the summary has. */
export const hasLongQueue = (thread: Thread) => queueLength(thread) > thread.queue.length;

/** All of a long queue, while it is wanted and once it has been loaded. */
export function useWholeQueue(thread: Thread, isWanted: boolean): Message[] | undefined {
  // An edit or a move beyond the head shows in no field of the summary, so any new summary may stand for one.
  return useLoadedQueue(thread.id, isWanted && hasLongQueue(thread) ? thread : undefined);
}

/** Those of these messages that are known to have left the queue. */
export function useGoneMessages(thread: Thread, messages: number[]): number[] {
  const head = thread.queue.map(({ id }) => id);
  const notInHead = messages.filter((id) => !head.includes(id));
  const mayBeFurtherBack = notInHead.length > 0 && hasLongQueue(thread);
  // A message that leaves changes the length or the head, so other changes need no load.
  const version = JSON.stringify([queueLength(thread), head, notInHead]);
  const whole = useLoadedQueue(thread.id, mayBeFurtherBack ? version : undefined);
  if (!mayBeFurtherBack) return notInHead;
  if (!whole) return [];
  return notInHead.filter((id) => !whole.some((message) => message.id === id));
}

/** Loads the queue again whenever `version` changes, one load at a time. Without a version it loads nothing. */
function useLoadedQueue(thread: string, version: Thread | string | undefined): Message[] | undefined {
  const [loaded, setLoaded] = useState<{ version: Thread | string; messages: Message[] }>();
  const [isBusy, setBusy] = useState(false);
  const isAway = useIsAway();
  // What was loaded is not kept up while it is not wanted, so it must not show when it is next wanted.
  if (!version && loaded) setLoaded(undefined);

  useEffect(() => {
    if (!version || version === loaded?.version || isBusy || isAway) return;
    setBusy(true);
    loadQueue(thread)
      .then((messages) => setLoaded({ version, messages }))
      // The feed reports a host that is away, and the load is tried again after the pause.
      .catch(() => {})
      .finally(() => setTimeout(() => setBusy(false), PAUSE_BETWEEN_LOADS_MS));
  }, [thread, version, loaded, isBusy, isAway]);
  return loaded?.messages;
}
