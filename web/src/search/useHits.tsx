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

/** What the host finds for `query`, as options that lead there. The last ones stay until the next have come. */
export function useHits(query: string, limit: number) {
  const wanted = query.trim();
  const [q, setQ] = useState(wanted);
  useEffect(() => {
    const timer = setTimeout(() => setQ(wanted), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [wanted]);
  const { data, error, isLoading } = useSWR(
    q ? (["search", q, limit] as const) : null,
    () => reply(api.GET("/api/search", { params: { query: { q, limit } } })),
    { keepPreviousData: true, dedupingInterval: 0 },
  );
  const hits = wanted && q && !error ? (data ?? []) : [];
  return { hits: hits.map(optionOf), error, isCurrent: q === wanted && !isLoading };
}

function optionOf(hit: Schemas["SearchHit"]): Action {
  return {
    label: hit.title,
    detail: [baseName(hit.project), time(hit.at), hit.archived && "archived"].filter(Boolean).join(" · "),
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
