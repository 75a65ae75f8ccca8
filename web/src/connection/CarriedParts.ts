// The host leaves out of a change the long parts that the same socket has carried before, and names them in `kept`.

import type { Change, Item, Response, Roster, Schemas, Thread, Update } from "../api/types";

type Kept = Schemas["Kept"][];

/**
 * What one socket has carried, from which its later changes are made whole again.
 *
 * The parts are not taken from a page or from the list, since those may have passed a change over, or may have been
 * loaded again since. So a follower only ever sees whole changes.
 */
export class CarriedParts {
  private readonly threads = new Map<string, ThreadParts>();

  /** Must be given every update of its socket, in order. */
  complete(update: Update): Update {
    const threads = update.threads.map(({ id, changes }) => {
      const parts = this.threads.get(id) ?? new ThreadParts();
      this.threads.set(id, parts);
      return { id, changes: changes.map((change) => parts.complete(change)) };
    });
    return { ...update, threads };
  }
}

class ThreadParts {
  private summary?: Thread;
  /** By the id of the response. */
  private readonly prompts = new Map<number, Response["prompt"]>();
  /** By the id of the item. */
  private readonly rosters = new Map<number, Roster>();

  complete(change: Change): Change {
    switch (change.type) {
      case "thread":
        return { type: "thread", summary: this.completeSummary(change.summary, change.kept) };
      case "response":
        return { type: "response", response: this.completeResponse(change.response, change.kept) };
      case "item":
        return { type: "item", response: change.response, item: this.completeItem(change.item, change.kept) };
      case "text":
        return change;
    }
  }

  private completeSummary(sent: Thread, kept: Kept = []): Thread {
    const summary = { ...sent };
    if (kept.includes("requests")) summary.requests = this.summary?.requests ?? [];
    if (kept.includes("subagents") && sent.roster) {
      summary.roster = withKeptSubagents(sent.roster, this.summary?.roster);
    }
    this.summary = summary;
    return summary;
  }

  private completeResponse(sent: Response, kept: Kept = []): Response {
    if (kept.includes("prompt")) return { ...sent, prompt: this.prompts.get(sent.id) };
    this.prompts.set(sent.id, sent.prompt);
    return sent;
  }

  private completeItem(sent: Item, kept: Kept = []): Item {
    if (sent.kind !== "roster") return sent;
    const item = kept.includes("subagents") ? withKeptSubagents(sent, this.rosters.get(sent.id)) : sent;
    this.rosters.set(item.id, item);
    return item;
  }
}

/** The entries of `old` keep their order, and new ones follow them. */
function withKeptSubagents<T extends Roster>(sent: T, old: Roster | null | undefined): T {
  const subagents = new Map(old?.subagents.map((subagent) => [subagent.id, subagent]));
  for (const changed of sent.subagents) subagents.set(changed.id, changed);
  return { ...sent, subagents: [...subagents.values()] };
}
