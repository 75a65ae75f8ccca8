import { Link } from "wouter";
import { useOtherThread } from "../fork/relatives";

/** Says which side of a comparison is whose. */
export function Comparison({ against }: { against: string }) {
  const { other } = useOtherThread(against);
  return (
    <p className="remark">
      Removed lines are those of <Link href={`/t/${against}`}>{other?.title ?? "the other thread"}</Link>
      {other?.branch && ` (${other.branch})`}, and added lines are this thread's.
    </p>
  );
}
