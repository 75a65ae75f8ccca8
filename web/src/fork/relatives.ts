// The threads that a thread is related to by forks.

import useSWR from "swr";
import { api, Refusal, reply } from "../api/client";
import type { Thread } from "../api/types";
import { useList } from "../threads/list";

/** The thread that a fork came from. The list lacks it if it is archived, far down or deleted. */
export function useOrigin(id: string | null | undefined): { origin?: Thread; isDeleted: boolean } {
  const listed = useList(({ threads }) => (id ? threads[id] : undefined));
  const load = ([, id]: [string, string]) =>
    reply(api.GET("/api/threads/{id}", { params: { path: { id }, query: { limit: 1, folded: true } } }));
  const { data, error } = useSWR(id && !listed ? ["origin", id] : null, load, { shouldRetryOnError: false });
  const isDeleted = error instanceof Refusal && error.problem.code === "not_found";
  return { origin: isDeleted ? undefined : (listed ?? data), isDeleted };
}
