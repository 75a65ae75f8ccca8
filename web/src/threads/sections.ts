import type { Thread } from "../api/types";

export interface Entry {
  thread: Thread;
  children: Entry[];
}

/** The threads of a project or, with none, those that need the user. */
export interface Section {
  project: string | null;
  entries: Entry[];
}

export const needsUser = (thread: Thread) => thread.settled === "needs_user";

/** Whether the list marks it as unread or waiting. A child's requests and results show on its parent. */
export function isMarked(thread: Thread): boolean {
  return !thread.archived && !thread.parent && (thread.unread || needsUser(thread));
}

/** Threads at work change all the time, and would keep trading places if that were their order. */
function inOrder(a: Thread, b: Thread): number {
  const isWorking = ({ state }: Thread) => Number(state === "working" || state === "unreachable");
  const when = (thread: Thread) => (isWorking(thread) ? thread.created_at : thread.updated_at);
  return isWorking(b) - isWorking(a) || when(b) - when(a);
}

export function sectionsOf(known: Record<string, Thread>): Section[] {
  const threads = Object.values(known)
    .filter((thread) => !thread.archived)
    .sort(inOrder);
  const parentOf = ({ parent }: Thread) => (parent && known[parent]?.archived === false ? parent : null);
  const families = Map.groupBy(threads, parentOf);
  const entry = (thread: Thread): Entry => ({ thread, children: families.get(thread.id)?.map(entry) ?? [] });
  const roots = families.get(null)?.map(entry) ?? [];
  const sections = Map.groupBy(roots, ({ thread }) => (needsUser(thread) ? null : thread.project));
  return Array.from(sections, ([project, entries]) => ({ project, entries })).sort(
    (a, b) => Number(b.project === null) - Number(a.project === null),
  );
}

/** From top to bottom, as the sidebar shows them. */
export function listed(known: Record<string, Thread>): Thread[] {
  const flatten = ({ thread, children }: Entry): Thread[] => [thread, ...children.flatMap(flatten)];
  return sectionsOf(known).flatMap(({ entries }) => entries.flatMap(flatten));
}
