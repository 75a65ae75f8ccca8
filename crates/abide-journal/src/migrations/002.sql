-- The digests of folders' own hooks, plugins and MCP servers that the user has trusted.
CREATE TABLE trusted_code (
    digest TEXT PRIMARY KEY
) STRICT, WITHOUT ROWID;

-- The folders in which an agent ran before abide asked for trust. No row is added later.
CREATE TABLE folders_used_before_trust (
    dir TEXT PRIMARY KEY
) STRICT, WITHOUT ROWID;

-- The demo loads nothing from its folder, so it says nothing of what the user trusts.
INSERT OR IGNORE INTO folders_used_before_trust
SELECT coalesce(state ->> '$.worktree.project', state ->> '$.dir')
FROM threads
WHERE json_valid(state)
    AND state ->> '$.agent' != 'demo'
    AND EXISTS (SELECT 1 FROM events WHERE thread = threads.number AND body GLOB '{"agent_started"*');
