-- The truth: events, and the texts that they name by number.

CREATE TABLE events (
    thread INTEGER NOT NULL,
    id INTEGER NOT NULL,
    at INTEGER NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (thread, id)
) STRICT, WITHOUT ROWID;

CREATE TABLE texts (
    number INTEGER PRIMARY KEY,
    thread INTEGER NOT NULL,
    id INTEGER NOT NULL,
    text TEXT NOT NULL,
    UNIQUE (thread, id)
) STRICT;

-- An open item's text, one row for each commit that added to it.
CREATE TABLE deltas (
    thread INTEGER NOT NULL,
    item INTEGER NOT NULL,
    version INTEGER NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (thread, item, version)
) STRICT, WITHOUT ROWID;

-- The calls that have been made, so that a repeat changes nothing.
CREATE TABLE keys (
    key BLOB PRIMARY KEY,
    content BLOB NOT NULL,
    thread INTEGER NOT NULL,
    message INTEGER
) STRICT, WITHOUT ROWID;

-- Views, which replaying the events rebuilds. `version` is the commit that last changed a row.

CREATE TABLE threads (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    parent TEXT,
    archived INTEGER NOT NULL,
    needs_user INTEGER NOT NULL,
    live INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    version INTEGER NOT NULL,
    state TEXT NOT NULL
) STRICT;
CREATE INDEX threads_listed ON threads (archived, needs_user, updated_at);
CREATE INDEX threads_delegated ON threads (parent) WHERE parent IS NOT NULL;
CREATE INDEX threads_live ON threads (live) WHERE live;
CREATE INDEX threads_changed ON threads (version);

CREATE TABLE responses (
    thread INTEGER NOT NULL,
    id INTEGER NOT NULL,
    version INTEGER NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (thread, id)
) STRICT, WITHOUT ROWID;

CREATE TABLE items (
    thread INTEGER NOT NULL,
    id INTEGER NOT NULL,
    response INTEGER NOT NULL,
    version INTEGER NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (thread, id)
) STRICT, WITHOUT ROWID;
CREATE INDEX items_paged ON items (thread, response, id);
CREATE INDEX items_changed ON items (thread, version);

-- Roster 0 holds those started outside any turn.
CREATE TABLE subagents (
    thread INTEGER NOT NULL,
    id TEXT NOT NULL,
    roster INTEGER NOT NULL,
    first INTEGER NOT NULL,
    call TEXT,
    body TEXT NOT NULL,
    UNIQUE (thread, id)
) STRICT;
CREATE INDEX subagents_listed ON subagents (thread, roster, first);
CREATE INDEX subagents_called ON subagents (thread, call);

-- The conversation with each thread's agent process, while it has one.

CREATE TABLE links (
    thread INTEGER PRIMARY KEY,
    -- How far the keeper's log has been read, and the time of the last record there.
    position INTEGER NOT NULL,
    last_sign INTEGER,
    -- The number of the last line that was put in the outbox.
    written INTEGER NOT NULL,
    adapter TEXT NOT NULL
) STRICT;

-- Lines for the agent that its keeper has not confirmed.
CREATE TABLE outbox (
    thread INTEGER NOT NULL,
    number INTEGER NOT NULL,
    line TEXT NOT NULL,
    UNIQUE (thread, number)
) STRICT;

CREATE TABLE catalogs (
    agent TEXT NOT NULL,
    dir TEXT NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (agent, dir)
) STRICT;

-- Each host that wrote here, and the last version of its that survived.
CREATE TABLE epochs (
    number INTEGER PRIMARY KEY,
    epoch TEXT NOT NULL,
    version INTEGER NOT NULL
) STRICT;

-- The index holds no text. Each of its rows is a prompt or an item, which `searched` names.
CREATE VIRTUAL TABLE search USING fts5 (words, content = '', contentless_delete = 1, tokenize = 'ascii');
CREATE TABLE searched (
    number INTEGER PRIMARY KEY,
    thread INTEGER NOT NULL,
    id INTEGER NOT NULL
) STRICT;

-- The agents' own sessions that threads have had, and how much of each one's history the journal holds.
-- One whose thread was deleted has thread 0, so that importing all does not bring it back.
CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    thread INTEGER NOT NULL,
    bookmark TEXT NOT NULL
) STRICT;

-- The git trees of a repository's files before and after a response. `after` is null while work goes on.
CREATE TABLE snapshots (
    thread INTEGER NOT NULL,
    response INTEGER NOT NULL,
    top TEXT NOT NULL,
    began_at INTEGER NOT NULL,
    before TEXT NOT NULL,
    ended_at INTEGER,
    after TEXT,
    PRIMARY KEY (thread, response)
) STRICT, WITHOUT ROWID;
CREATE INDEX snapshots_beside ON snapshots (top, began_at);
