import { Search } from "lucide-react";
import { useEffect, useState } from "react";
import { useSearchParams } from "wouter";
import { Screen } from "../app/Screen";
import { count } from "../ui/format";
import { Trouble } from "../ui/Trouble";
import { useOptions } from "../ui/useOptions";
import { Indexing } from "./Indexing";
import { useHits } from "./useHits";

/** The host gives no more than the last of these. */
const LIMITS = [50, 250, 1000];

export function SearchScreen() {
  const [search, setSearch] = useSearchParams();
  const addressed = search.get("q") ?? "";
  const [query, setQuery] = useState(addressed);
  useEffect(() => setQuery(addressed), [addressed]);
  const [step, setStep] = useState(0);
  const limit = LIMITS[step] as number;
  const { hits, isIndexing, error, isCurrent } = useHits(query, limit);
  // So that Back returns to these results. Not on each key, since Safari limits how often an address may change.
  const remember = () => setSearch({ q: query }, { replace: true });
  const options = useOptions(
    "Results",
    query,
    hits.map((hit) => ({
      ...hit,
      run() {
        remember();
        hit.run();
      },
    })),
  );
  const isFull = hits.length === limit;
  return (
    <Screen title="Search">
      <div className="page search">
        <label className="search-field">
          <Search />
          <input
            // biome-ignore lint/a11y/noAutofocus: the screen is there to be typed in
            autoFocus
            role="combobox"
            aria-expanded={hits.length > 0}
            aria-label="Search every thread"
            placeholder="Search every thread…"
            spellCheck={false}
            autoCapitalize="none"
            value={query}
            onChange={(event) => {
              setQuery(event.target.value);
              setStep(0);
            }}
            onKeyDown={(event) => options.handleKey(event, isCurrent ? ["Enter"] : [])}
            {...options.field}
          />
        </label>
        <Trouble error={error} />
        <small role="status">
          {!query.trim()
            ? "Messages, tool calls and their output. Words in double quotes must follow each other."
            : hits.length > 0
              ? `${isFull ? "The newest " : ""}${count(hits.length, "result")}`
              : isCurrent && !error && "Nothing was found."}
        </small>
        {isIndexing && <Indexing />}
        {options.list}
        {isFull && step + 1 < LIMITS.length && (
          <button type="button" className="button" data-repeatable onClick={() => setStep(step + 1)}>
            Show older results
          </button>
        )}
      </div>
    </Screen>
  );
}
