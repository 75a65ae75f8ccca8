import { GitFork } from "lucide-react";
import { Link } from "wouter";
import { useOtherThread } from "./relatives";

/** For the top of a fork's screen. */
export function OriginButton({ id }: { id: string }) {
  const { other: origin } = useOtherThread(id);
  if (!origin) return null;
  const label = `Origin: ${origin.title}`;
  return (
    <Link className="picker" href={`/t/${id}`} aria-label={label} title={label}>
      <GitFork /> <span className="wide-only">Origin</span>
    </Link>
  );
}

/** Follows the last response that a fork has from its origin. */
export function ForkedDivider({ origin: id }: { origin: string }) {
  const { other: origin, isDeleted } = useOtherThread(id);
  return (
    <div className="divider">
      <span className="clip">
        Forked from{" "}
        {isDeleted ? (
          "a thread that has been deleted"
        ) : (
          <Link href={`/t/${id}`}>{origin?.title ?? "another thread"}</Link>
        )}
      </span>
    </div>
  );
}
