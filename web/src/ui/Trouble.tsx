import { Refusal } from "../api/client";
import { sentence } from "./format";
import { Worded } from "./Worded";

/** The cause, and the next step. */
export function explain(error: unknown): string {
  if (typeof error === "string") return error;
  if (error instanceof Refusal) return `${sentence(error.problem.message)} ${sentence(error.problem.hint)}`;
  return "The host is out of reach. Try again once it is back.";
}

export function Trouble({ error }: { error: unknown }) {
  return error ? (
    <p className="trouble-text" role="alert">
      <Worded text={explain(error)} />
    </p>
  ) : null;
}
