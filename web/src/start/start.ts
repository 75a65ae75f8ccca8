import { navigate } from "wouter/use-browser-location";
import type { Schemas } from "../api/types";
import type { Draft } from "../composer/draft";
import { submit } from "../connection/outbox";

/** Starts a thread, and opens it unless the user has gone elsewhere by then. */
export function start(draft: Draft, choices: Omit<Schemas["NewThread"], "prompt">): boolean {
  const from = location.pathname;
  return submit(
    { type: "start", draft, choices },
    ({ id }) => location.pathname === from && navigate(`/t/${id}`),
  );
}
