import type { Schemas, Thread } from "../api/types";

/**
 * The rewound range that holds this response, if one does. A response's own `rewound` is not used, since the feed
 * tells of a rewind only in the thread's summary.
 */
export function rewoundRangeOf(thread: Thread, response: number): Schemas["ResponseRange"] | undefined {
  return thread.rewound?.find(({ first, last }) => first <= response && response <= last);
}
