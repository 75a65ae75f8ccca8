import { Search } from "lucide-react";
import { useState } from "react";
import type { Conversation } from "../api/types";
import { Screen } from "../app/Screen";
import { count, size } from "../ui/format";
import { Trouble } from "../ui/Trouble";
import { ConversationRow } from "./ConversationRow";
import { importAll, stopImporting, useConversations, useImporting } from "./importing";
import "./import.css";

const STEP_ROWS = 100;
/** Fewer than this are quicker to read than to filter. */
const WORTH_FILTERING = 8;

export function ImportScreen() {
  const { data: all, error } = useConversations();
  const [filter, setFilter] = useState("");
  const [rows, setRows] = useState(STEP_ROWS);
  const outcomes = useImporting(({ outcomes }) => outcomes);
  const words = filter.toLowerCase().split(/\s+/);
  const matching = (all ?? []).filter(({ title, dir, agent }) =>
    words.every((word) => `${title} ${dir} ${agent}`.toLowerCase().includes(word)),
  );
  // What went wrong must not be hidden further down a long list.
  const isTroubled = ({ file }: Conversation) =>
    outcomes[file]?.error || Object.keys(outcomes[file]?.skipped ?? {}).length > 0;
  const listed = matching.filter((conversation, index) => index < rows || isTroubled(conversation));
  return (
    <Screen title="Import">
      <div className="page import">
        <p className="muted">
          Conversations that Claude Code, Codex and OpenCode have on the host. Each becomes a thread that you
          can search and continue. Their files are only read, and nothing starts working by itself.
        </p>
        <Trouble error={error} />
        {!all && !error && <p className="empty">Looking for conversations…</p>}
        {all?.length === 0 && <p className="empty">They have no conversation there.</p>}
        {all && all.length >= WORTH_FILTERING && (
          <label className="search-field">
            <Search />
            <input
              aria-label="Filter"
              placeholder="Filter by title, folder or agent…"
              value={filter}
              onChange={(event) => setFilter(event.target.value)}
            />
          </label>
        )}
        {all && all.length > 0 && <Progress conversations={matching} />}
        <ul className="card list" aria-label="Conversations">
          {listed.map((conversation) => (
            <ConversationRow key={conversation.file} conversation={conversation} />
          ))}
        </ul>
        {listed.length < matching.length && (
          <button type="button" className="button" data-repeatable onClick={() => setRows(rows + STEP_ROWS)}>
            Show older conversations
          </button>
        )}
      </div>
    </Screen>
  );
}

function Progress({ conversations }: { conversations: Conversation[] }) {
  const { run, outcomes } = useImporting();
  const fresh = conversations.filter(({ has_new }) => has_new);
  const done = conversations.flatMap(({ file }) => outcomes[file] ?? []);
  const failed = done.filter(({ error }) => error).length;
  const skipped = done
    .flatMap(({ skipped }) => Object.values(skipped))
    .reduce((sum, lines) => sum + lines, 0);
  const facts = [
    count(conversations.length, "conversation"),
    fresh.length > 0
      ? `${fresh.length} to import, ${size(fresh.reduce((sum, { bytes }) => sum + bytes, 0))}`
      : "nothing left to import",
    failed > 0 && `${failed} failed`,
    skipped > 0 && `${count(skipped, "line")} skipped`,
  ];
  return (
    <div className="buttons">
      <b className={run ? "clock" : "grow"} role="status">
        {run ? `Importing ${run.position} of ${run.of}` : facts.filter(Boolean).join(" · ")}
      </b>
      {run && <progress className="grow" aria-label="Progress" value={run.part} />}
      {run ? (
        <button type="button" className="button" disabled={run.isStopping} onClick={stopImporting}>
          Stop
        </button>
      ) : (
        <button
          type="button"
          className="button primary"
          disabled={fresh.length === 0}
          onClick={() => importAll(fresh)}
        >
          Import all
        </button>
      )}
    </div>
  );
}
