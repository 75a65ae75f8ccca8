import { Fragment } from "react";
import { Link } from "wouter";
import type { Schemas } from "../api/types";

/** Threads by their titles, within a sentence. */
export function ThreadLinks({ threads }: { threads: Schemas["ThreadName"][] }) {
  return threads.map(({ id, title }, index) => (
    <Fragment key={id}>
      {index > 0 && ", "}
      <Link href={`/t/${id}`}>{title}</Link>
    </Fragment>
  ));
}
