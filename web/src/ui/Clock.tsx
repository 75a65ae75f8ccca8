import { useNow } from "../connection/clock";
import { useHost } from "../connection/host";
import { duration } from "./format";

/** A clock that the host read as `ms`, and that runs on from `tickingFrom` if there is one. */
export function Clock({ ms, tickingFrom }: { ms: number; tickingFrom?: number | null }) {
  return <span className="clock">{tickingFrom ? <Ticking origin={tickingFrom - ms} /> : duration(ms)}</span>;
}

/** It stands still while the host is away, since nobody knows then whether the work goes on. */
function Ticking({ origin }: { origin: number }) {
  const now = useNow();
  return duration((useHost((host) => host.awaySince) ?? now) - origin);
}
