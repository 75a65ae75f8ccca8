// What is fetched on demand and cached, as opposed to followed on the feed.

import useSWR from "swr";
import useSWRImmutable from "swr/immutable";
import { folderOf, isElsewhere, LOCAL } from "../machines/machines";
import { api, reply } from "./client";
import type { Attachment, Item, Thread } from "./types";

/** The host reads a project's defaults from its own folder, so a folder on another machine is not named. */
function agentsQuery(project: string | undefined, machine: string) {
  const dir = project && folderOf(project).machine === LOCAL ? project : undefined;
  return { dir, machine };
}

function loadAgents([, query]: [string, ReturnType<typeof agentsQuery>]) {
  return reply(api.GET("/api/agents", { params: { query } }));
}

export function useAgents(project: string | undefined, machine = LOCAL) {
  return useSWR(["agents", agentsQuery(project, machine)], loadAgents, { keepPreviousData: true });
}

/** Unlike `useAgents` it gives nothing until `project` has been read, since each can have defaults of its own. */
export function useAgentsOnlyOf(project: string | undefined, machine = LOCAL) {
  return useSWR(["agents", agentsQuery(project, machine)], loadAgents).data;
}

const folderAtHome = (thread: Thread | undefined) =>
  thread && isElsewhere(thread) ? thread.project : thread?.dir;

/** The agents on the thread's machine. */
export function useAgentsBeside(thread: Thread | undefined) {
  return useAgents(folderAtHome(thread), thread?.machine).data ?? [];
}

/** The thread's own agent. Its modes and features are the same everywhere, so this waits for no other machine. */
export function useAgent(thread: Thread | undefined) {
  return useAgents(folderAtHome(thread)).data?.find((agent) => agent.name === thread?.agent);
}

export function useCatalog({ id, agent, state }: Thread) {
  const load = () => reply(api.GET("/api/threads/{id}/catalog", { params: { path: { id } } }));
  // An agent says what it offers only once it runs, so a change of state is the time to ask again.
  return useSWR(["catalog", id, agent, state], load, { keepPreviousData: true }).data;
}

/** A folder on a machine, and the folders in it. */
export function useFolder(path: string | undefined, machine = LOCAL) {
  const load = () => reply(api.GET("/api/folders", { params: { query: { path, machine } } }));
  return useSWR(path === undefined ? null : ["folders", path, machine], load);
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
