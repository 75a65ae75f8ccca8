// A search's hit as a part of its thread's address.

import { useMemo } from "react";
import { useSearchParams } from "wouter";
import type { Schemas } from "../api/types";

export interface Sought {
  response: number;
  /** Without one, it is the response's prompt. */
  item?: number;
  words: string;
}

export function addressOf({ thread, response, item, matched }: Schemas["SearchHit"]): string {
  const at = item == null ? `${response}` : `${response}.${item}`;
  return `/t/${thread}?${new URLSearchParams({ at, mark: matched })}`;
}

export function useSought(): Sought | undefined {
  const [search] = useSearchParams();
  const [at, words] = [search.get("at") ?? "", search.get("mark") ?? ""];
  return useMemo(() => {
    const [, response, item] = /^(\d+)(?:\.(\d+))?$/.exec(at) ?? [];
    return response
      ? { response: Number(response), item: item ? Number(item) : undefined, words }
      : undefined;
  }, [at, words]);
}
