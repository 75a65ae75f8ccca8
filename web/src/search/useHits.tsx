import { useEffect, useState } from "react";
import useSWR from "swr";
import { navigate } from "wouter/use-browser-location";
import { api, reply } from "../api/client";
import type { Schemas } from "../api/types";
import { baseName, time } from "../ui/format";
import type { Action } from "../ui/Menu";
import { addressOf } from "./sought";
import "./search.css";

/** A pause in typing that is worth a search. */
const PAUSE_MS = 120;
const INDEXING_RETRY_MS = 2000;

async function search(q: string, limit: number) {
  const call = api.GET("/api/search", { params: { query: { q, limit } } });
  const hits = await reply(call);
  const { response } = await call;
  return { hits, isIndexing: response.headers.has("abide-indexing") };
}

/** What the host finds for `query`, as options that lead there. The last ones stay until the next have come. */
export function useHits(query: string, limit: number) {
  const wanted = query.trim();
  const [q, setQ] = useState(wanted);
  useEffect(() => {
    const timer = setTimeout(() => setQ(wanted), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [wanted]);
  const { data, error, isLoading, isValidating, mutate } = useSWR(
    q ? (["search", q, limit] as const) : null,
    () => search(q, limit),
    { keepPreviousData: true, dedupingInterval: 0 },
  );
  const found = wanted && q && !error ? data : undefined;
  const { hits = [], isIndexing = false } = found ?? {};
  // The search is made again for as long as the host has more to index.
  useEffect(() => {
    if (!isIndexing || isValidating) return;
    const timer = setTimeout(() => mutate(), INDEXING_RETRY_MS);
    return () => clearTimeout(timer);
  }, [isIndexing, isValidating, mutate]);
  return { hits: hits.map(optionOf), isIndexing, error, isCurrent: q === wanted && !isLoading };
}

function optionOf(hit: Schemas["SearchHit"]): Action {
  return {
    label: hit.title,
    detail: [baseName(hit.project), time(hit.at), hit.archived && "archived", hit.rewound && "rewound"]
      .filter(Boolean)
      .join(" · "),
    below: (
      <p className="snippet">
        {hit.before}
        <mark>{hit.matched}</mark>
        {hit.after}
      </p>
    ),
    run: () => navigate(addressOf(hit)),
  };
}
