import type { Schemas } from "../api/types";

export type PullRequest = Schemas["PullRequestView"];

export function isOpen(pullRequest: PullRequest | null | undefined): boolean {
  return pullRequest?.state === "open" || pullRequest?.state === "draft";
}

/** Such as "draft, checks failed". Checks and conflicts matter only while it is open. */
export function describeState(pullRequest: PullRequest): string {
  const { state, checks, conflicts, watching, trouble } = pullRequest;
  if (!isOpen(pullRequest)) return state;
  const parts: string[] = [state];
  if (checks) parts.push(`checks ${checks}`);
  if (conflicts) parts.push("conflicts");
  if (watching) parts.push("watched");
  if (trouble) parts.push("may be out of date");
  return parts.join(", ");
}

/** A forge can send any address, and one such as `javascript:` must not become a link. */
export function webAddress(url: string): string | undefined {
  return /^https?:\/\//i.test(url) ? url : undefined;
}
