import { Server, Unplug } from "lucide-react";
import { Link } from "wouter";
import type { Thread } from "../api/types";
import { isElsewhere } from "./machines";

/** Where a thread runs, unless that is the host's own machine. */
export function MachineTag({ thread }: { thread: Thread }) {
  if (!isElsewhere(thread)) return null;
  const { machine, unreachable } = thread;
  const label = unreachable ? `On ${machine}, which does not answer` : `On ${machine}`;
  return (
    <Link
      className={`tag machine ${unreachable ? "waiting" : ""}`}
      href="/machines"
      aria-label={label}
      title={label}
    >
      {unreachable ? <Unplug /> : <Server />} <span className="clip">{machine}</span>
    </Link>
  );
}
