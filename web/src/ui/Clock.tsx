import { createContext, use } from "react";
import { useNow } from "../connection/clock";
import { duration } from "./format";

/** Set while the page may be behind the host. Nobody knows whether the work went on after this time. */
export const ClocksStopAt = createContext<number | undefined>(undefined);

/** A clock that the host read as `ms`, and that runs on from `tickingFrom` if there is one. */
export function Clock({ ms, tickingFrom }: { ms: number; tickingFrom?: number | null }) {
  return <span className="clock">{tickingFrom ? <Ticking ms={ms} from={tickingFrom} /> : duration(ms)}</span>;
}

function Ticking({ ms, from }: { ms: number; from: number }) {
  const now = useNow();
  const until = use(ClocksStopAt) ?? now;
  return duration(ms + Math.max(0, until - from));
}
