import { createContext, use } from "react";
import type { OpenThread } from "../thread/OpenThread";

export const OpenThreadContext = createContext<OpenThread | null>(null);

export function useOpenThread(): OpenThread {
  const open = use(OpenThreadContext);
  if (!open) throw new Error("a row is drawn outside a transcript");
  return open;
}
