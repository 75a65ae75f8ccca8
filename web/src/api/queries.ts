// What is fetched on demand and cached, as opposed to followed on the feed.

import useSWR from "swr";
import useSWRImmutable from "swr/immutable";
import { api, reply } from "./client";
import type { Attachment, Item, Thread } from "./types";

const loadAgents = (dir: string | undefined) => reply(api.GET("/api/agents", { params: { query: { dir } } }));

export function useAgents(dir: string | undefined) {
  return useSWR(["agents", dir], () => loadAgents(dir), { keepPreviousData: true });
}

/** Unlike `useAgents` it gives nothing until `dir` has been read, since each folder can have defaults of its own. */
export function useAgentsOnlyOf(dir: string | undefined) {
  return useSWR(["agents", dir], () => loadAgents(dir)).data;
}

/** The thread's own agent. */
export function useAgent(thread: Thread) {
  return useAgents(thread.dir).data?.find((agent) => agent.name === thread.agent);
}

export function useCatalog({ id, agent, state }: Thread) {
  const load = () => reply(api.GET("/api/threads/{id}/catalog", { params: { path: { id } } }));
  // An agent says what it offers only once it runs, so a change of state is the time to ask again.
  return useSWR(["catalog", id, agent, state], load, { keepPreviousData: true }).data;
}

/** A folder on the host, and the folders in it. */
export function useFolder(path: string | undefined) {
  const load = () => reply(api.GET("/api/folders", { params: { query: { path } } }));
  return useSWR(path === undefined ? null : ["folders", path], load);
}

export function loadItem(thread: string, item: number) {
  return reply(api.GET("/api/threads/{id}/items/{item}", { params: { path: { id: thread, item } } }));
}

export async function loadAttachment(thread: string, { id, name, media_type }: Attachment): Promise<Blob> {
  const call = api.GET("/api/threads/{id}/attachments/{attachment}/{name}", {
    params: { path: { id: thread, attachment: id, name } },
    parseAs: "blob",
  });
  return new Blob([await reply(call)], { type: media_type });
}

/** The whole of an item that a page gives only the start of. */
export function useWhole<T extends Item & { clipped: boolean; state: string }>(thread: string, item: T) {
  const key = item.clipped ? ["item", thread, item.id, item.state] : null;
  const { data, error } = useSWRImmutable(key, () => loadItem(thread, item.id) as Promise<T>);
  return { whole: data ?? item, error };
}
