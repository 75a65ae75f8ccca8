// A thread with as much of its transcript as has been loaded, and how changes and further pages go into it.

import type { Change, Item, Response, Schemas, Thread } from "../api/types";
import type { Sought } from "../search/sought";

/** An id past every item's. */
export const END = Number.MAX_SAFE_INTEGER;

export interface Loaded extends Response {
  /** Every item from this id on is here, and of those before it only some. 0 if none is missing. */
  wholeFrom: number;
}

export interface Page {
  thread: Thread;
  responses: Loaded[];
  hasOlder: boolean;
}

/** From a page that was asked for folded, which leaves out the work of each response that has ended. */
export function fromFolded({ responses, older, cursor: _, ...thread }: Schemas["ThreadPage"]): Page {
  const load = (response: Response) => ({
    ...response,
    wholeFrom: response.state === "working" ? startOf(response, older) : END,
  });
  return { thread, responses: responses.map(load), hasOlder: Boolean(older) };
}

/** The place just before an item of a response, to page back from. */
export const place = (response: number, item: number) => `${response}.${item}`;

/** The item at which a page that reaches back to `older` cuts `response` short, or 0 if it does not. */
export function startOf({ id, items: [first] }: Response, older: string | null | undefined): number {
  return first && older === place(id, first.id) ? first.id : 0;
}

export function applied(page: Page, change: Change): Page {
  switch (change.type) {
    case "thread":
      return { ...page, thread: change.summary };
    case "response": {
      const { response } = change;
      if (isOlder(page, change)) return page;
      const { items = [], wholeFrom = 0 } = page.responses.findLast(({ id }) => id === response.id) ?? {};
      return { ...page, responses: put(page.responses, { ...response, items, wholeFrom }) };
    }
    case "item":
      return changing(page, change.response, ({ items }) => ({ items: put(items, change.item) }));
    case "text":
      return changing(page, change.response, ({ items }) => {
        const item = items.findLast(({ id }) => id === change.item);
        return item && "text" in item
          ? { items: put(items, { ...item, text: item.text + change.text }) }
          : {};
      });
  }
}

/** Whether the change is to a response from before the page, which passes it over. */
export function isOlder(page: Page, change: Change): boolean {
  if (change.type === "thread") return false;
  return (change.type === "response" ? change.response.id : change.response) < (page.responses[0]?.id ?? 0);
}

/** What has to be loaded next for the page to hold `sought`: older responses, or earlier items of its own. */
export function lackedFor(page: Page, { response, item }: Sought): "older" | "earlier" | undefined {
  if (page.hasOlder && response < (page.responses[0]?.id ?? 0)) return "older";
  const known = page.responses.find(({ id }) => id === response);
  if (known && item && item < known.wholeFrom && !known.unfolded.includes(item)) return "earlier";
}

export function prepended(page: Page, older: Page): Page {
  return { ...page, responses: [...older.responses, ...page.responses], hasOlder: older.hasOlder };
}

/** Adds fetched items. One that is known stays, since the feed has kept it in step with the cursor. */
export function filled(page: Page, response: number, fetched: Item[], wholeFrom = END): Page {
  return changing(page, response, (known) => {
    const items = new Map([...fetched, ...known.items].map((item) => [item.id, item]));
    return {
      items: [...items.values()].sort((a, b) => a.id - b.id),
      wholeFrom: Math.min(known.wholeFrom, wholeFrom),
    };
  });
}

function changing(page: Page, id: number, change: (known: Loaded) => Partial<Loaded>): Page {
  const known = page.responses.findLast((response) => response.id === id);
  return known ? { ...page, responses: put(page.responses, { ...known, ...change(known) }) } : page;
}

/** Adds or replaces an entry of a list that is in the order of ids. Most changes are near its end. */
function put<T extends { id: number }>(list: T[], entry: T): T[] {
  const at = list.findLastIndex(({ id }) => id <= entry.id);
  return list[at]?.id === entry.id ? list.with(at, entry) : list.toSpliced(at + 1, 0, entry);
}
