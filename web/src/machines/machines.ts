import useSWRImmutable from "swr/immutable";
import { api, reply } from "../api/client";
import type { Thread } from "../api/types";

/** The name of the host's own machine. */
export const LOCAL = "local";

export const machineOf = (thread: Thread) => thread.machine ?? LOCAL;

export const isElsewhere = (thread: Thread) => machineOf(thread) !== LOCAL;

export interface Folder {
  machine: string;
  path: string;
}

/** Takes apart a project's name, which is a path on the host or `MACHINE:PATH`. */
export function folderOf(project: string): Folder {
  const [, machine = LOCAL, path = project] = /^([^/:]+):(.*)$/s.exec(project) ?? [];
  return { machine, path };
}

/**
 * The host dials every machine for this, which takes 25 s if one is silent. So it is fetched once for a page,
 * and again only on `mutate`. Whatever uses it has to work without it meanwhile.
 */
export function useMachines() {
  return useSWRImmutable("machines", () => reply(api.GET("/api/machines")));
}

/** The names of the machines that a thread could be moved to. */
export function useDestinations(thread: Thread | undefined): string[] {
  const names = useMachines().data?.map(({ name }) => name) ?? [LOCAL];
  if (!thread) return [];
  const sharesParentsDir = Boolean(thread.parent) && !thread.branch;
  return sharesParentsDir ? [] : names.filter((name) => name !== machineOf(thread));
}
