import type { Schemas, Thread } from "../api/types";
import { useHost } from "../connection/host";

/** The name of the host's own machine. */
export const LOCAL = "local";

export const machineOf = (thread: Thread) => thread.machine ?? LOCAL;

export const isElsewhere = (thread: Thread) => machineOf(thread) !== LOCAL;

export interface Folder {
  machine: string;
  path: string;
  /** Set if it is a thread's own, since in a cluster the machine's name does not say which pod has it. */
  thread?: string;
}

/** Takes apart a project's name, which is a path on the host or `MACHINE:PATH`. */
export function folderOf(project: string): Folder {
  const [, machine = LOCAL, path = project] = /^([^/:]+):(.*)$/s.exec(project) ?? [];
  return { machine, path };
}

/** The machines that are configured. None of them is dialed for this. */
export function useMachines(): Schemas["ConfiguredMachine"][] {
  return useHost(({ status }) => status?.machines) ?? [];
}

export function useIsCluster(machine: string): boolean {
  return useMachines().some(({ name, kind }) => name === machine && kind === "kubernetes");
}

/** The names of the machines that a thread could be moved to. One that abandons its pod can get another. */
export function useDestinations(thread: Thread | undefined, { abandon = false } = {}): string[] {
  const machines = useMachines();
  const sharesParentsDir = Boolean(thread?.parent) && !thread?.branch;
  if (!thread || sharesParentsDir) return [];
  const others = machines.filter(
    ({ name, kind }) => name !== machineOf(thread) || (abandon && kind === "kubernetes"),
  );
  return machines.length === 0 && isElsewhere(thread) ? [LOCAL] : others.map(({ name }) => name);
}

export const KINDS: Record<Schemas["MachineKind"], string> = {
  local: "The host's own",
  ssh: "Over ssh",
  command: "Through a command",
  kubernetes: "A pod for each thread",
};
