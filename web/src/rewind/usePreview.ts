import { useEffect, useState } from "react";
import { api, reply } from "../api/client";
import type { Schemas } from "../api/types";
import type { Preview } from "./goal";

interface Outcome {
  /** What it is the answer to. */
  question: string;
  preview?: Preview;
  error?: unknown;
}

/**
 * What the host would do if it were `asked`. Nothing is cached, since the files can change at any time. It is read
 * again whenever `asked` changes or comes back, and on `refresh`.
 */
export function usePreview(id: string, asked: Schemas["NewRewind"] | undefined) {
  const [round, setRound] = useState(0);
  const [outcome, setOutcome] = useState<Outcome>();
  const question = asked && JSON.stringify({ body: asked, round });
  useEffect(() => {
    if (!question) return;
    const { body } = JSON.parse(question);
    const outdated = new AbortController();
    const { signal } = outdated;
    reply(api.POST("/api/threads/{id}/rewind/preview", { params: { path: { id } }, body, signal })).then(
      (preview) => signal.aborted || setOutcome({ question, preview }),
      (error) => signal.aborted || setOutcome({ question, error }),
    );
    return () => {
      outdated.abort();
      setOutcome(undefined);
    };
  }, [id, question]);
  const current = outcome?.question === question ? outcome : undefined;
  return { preview: current?.preview, error: current?.error, refresh: () => setRound((last) => last + 1) };
}
