import { useEffect, useReducer } from "react";
import { useHost } from "./host";

/** The host's time, read again every `stepMs`. */
export function useNow(stepMs = 1000): number {
  const [, tick] = useReducer((ticks: number) => ticks + 1, 0);
  useEffect(() => {
    const timer = setInterval(tick, stepMs);
    return () => clearInterval(timer);
  }, [stepMs]);
  return Date.now() + useHost((host) => host.skewMs);
}
