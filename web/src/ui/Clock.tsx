import { useNow } from "../connection/clock";
import { duration } from "./format";

/** A clock that the host read as `ms`, and that runs on from `tickingFrom` if there is one. */
export function Clock({ ms, tickingFrom }: { ms: number; tickingFrom?: number | null }) {
  return <span className="clock">{tickingFrom ? <Ticking origin={tickingFrom - ms} /> : duration(ms)}</span>;
}

function Ticking({ origin }: { origin: number }) {
  return duration(useNow() - origin);
}
