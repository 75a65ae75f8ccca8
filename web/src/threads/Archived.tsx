import useSWRInfinite from "swr/infinite";
import { Link } from "wouter";
import { api, reply } from "../api/client";
import type { Schemas } from "../api/types";
import { Screen } from "../app/Screen";
import { useShortPath } from "../connection/host";
import { submit } from "../connection/outbox";
import { time } from "../ui/format";
import { Trouble } from "../ui/Trouble";
import { Worded } from "../ui/Worded";

export function Archived() {
  const short = useShortPath();
  const { data, error, mutate, setSize } = useSWRInfinite(
    (_, before: Schemas["ThreadList"] | null) => ({ archived: true, after: before?.next ?? undefined }),
    (query) => reply(api.GET("/api/threads", { params: { query } })),
  );
  const threads = data?.flatMap((page) => page.threads);
  const restore = (thread: string) =>
    submit({ type: "change", thread, changes: { archived: false } }, () => mutate());
  return (
    <Screen title="Archived">
      <div className="page">
        <Trouble error={error} />
        {threads?.length === 0 && <p className="empty">No thread is archived.</p>}
        <ul className="card list">
          {threads?.map(({ id, title, dir, updated_at, worktree_kept_because }) => (
            <li key={id}>
              <Link className="grow clip" href={`/t/${id}`}>
                {title}
                <small className="clip">
                  {short(dir)} · {time(updated_at)}
                </small>
                {worktree_kept_because && (
                  <small className="clip">
                    <Worded text={`Its worktree was kept: ${worktree_kept_because}`} />
                  </small>
                )}
              </Link>
              <button type="button" className="button" onClick={() => restore(id)}>
                Restore
              </button>
            </li>
          ))}
        </ul>
        {data?.at(-1)?.next && (
          <button
            type="button"
            className="button"
            data-repeatable
            onClick={() => setSize((size) => size + 1)}
          >
            Show older threads
          </button>
        )}
      </div>
    </Screen>
  );
}
