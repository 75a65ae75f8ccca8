import type { Request } from "../api/types";
import { Diff } from "../text/Diff";
import { Markdown } from "../text/Markdown";
import { Output } from "../text/Output";
import { visible } from "../text/visible";

/** Exactly what would run or change. */
export function Detail({ request: { kind, title, detail } }: { request: Request }) {
  if (!detail || kind === "question") return null;
  if (kind === "plan") return <Markdown text={detail} />;
  // A folder's code is written by a stranger, who could make it look like a diff.
  const isDiff = kind !== "trust" && /^@@( |$)/m.test(detail);
  return isDiff ? <Diff text={visible(detail)} path={title} /> : <Output text={visible(detail)} />;
}
