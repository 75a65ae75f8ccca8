// Which changes the panel shows is a part of the thread's address.

import { useSearchParams } from "wouter";
import { navigate } from "wouter/use-browser-location";
import { api, reply } from "../api/client";
import type { operations } from "../api/schema";

type Query = NonNullable<operations["changes"]["parameters"]["query"]>;

export type Span = Query & Required<Pick<Query, "of">>;

export const SPANS: Record<Span["of"], { label: string; detail: string }> = {
  response: { label: "Last response", detail: "What the newest response changed" },
  thread: { label: "Whole thread", detail: "Since its first message" },
  branch: { label: "Branch", detail: "Since it left its base, committed or not" },
  uncommitted: { label: "Uncommitted", detail: "Whoever changed it" },
};

/** Undefined while the panel is closed. */
export function useSpan(): Span | undefined {
  const [search] = useSearchParams();
  const of = search.get("changes") ?? "";
  if (!Object.hasOwn(SPANS, of)) return;
  const response = Number(search.get("response")) || undefined;
  return { of: of as Span["of"], response, against: search.get("against") ?? undefined };
}

/** Opens the panel of the thread on screen, or with no span closes it. */
export function showChanges(span?: Span) {
  const address = new URL(location.href);
  const wasOpen = address.searchParams.has("changes");
  const parts = { changes: span?.of, response: span?.response, against: span?.against };
  for (const [name, value] of Object.entries(parts)) {
    if (value) address.searchParams.set(name, String(value));
    else address.searchParams.delete(name);
  }
  // Opening it is a step, so that a phone's Back closes it.
  navigate(address.pathname + address.search, { replace: wasOpen });
}

export function loadChanges(id: string, query: Span) {
  return reply(api.GET("/api/threads/{id}/changes", { params: { path: { id }, query } }));
}
