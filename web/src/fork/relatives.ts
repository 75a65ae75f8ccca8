// The threads that a thread is related to by forks.

import useSWR from "swr";
import { api, Refusal, reply } from "../api/client";
import type { Thread } from "../api/types";
import { useList } from "../threads/list";

/** A thread that another one names. The list lacks it if it is archived, far down or deleted. */
export function useOtherThread(id: string | null | undefined): { other?: Thread; isDeleted: boolean } {
  const listed = useList(({ threads }) => (id ? threads[id] : undefined));
  const load = ([, id]: [string, string]) =>
    reply(api.GET("/api/threads/{id}", { params: { path: { id }, query: { limit: 1, folded: true } } }));
  const { data, error } = useSWR(id && !listed ? ["other thread", id] : null, load, {
    shouldRetryOnError: false,
  });
  const isDeleted = error instanceof Refusal && error.problem.code === "not_found";
  return { other: isDeleted ? undefined : (listed ?? data), isDeleted };
}

export interface Relative {
  thread: Thread;
  relation: string;
}

/** Its origin, and those of its forks and of its origin's other forks that the list has. */
export function useRelatives({ id, forked_from }: Thread): Relative[] {
  const { other: origin } = useOtherThread(forked_from);
  const threads = useList(({ threads }) => threads);
  const relatives: Relative[] = origin ? [{ thread: origin, relation: "Its origin" }] : [];
  for (const thread of Object.values(threads)) {
    if (!thread.forked_from || thread.id === id) continue;
    if (thread.forked_from === id) relatives.push({ thread, relation: "A fork of it" });
    if (thread.forked_from === forked_from)
      relatives.push({ thread, relation: "Another fork of its origin" });
  }
  return relatives;
}
