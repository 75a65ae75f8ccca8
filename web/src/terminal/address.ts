// Whether the terminal's panel is open is a part of the thread's address, so a reload comes back to it.

import { useSearchParams } from "wouter";
import { navigate } from "wouter/use-browser-location";

export function useIsTerminalOpen(): boolean {
  const [search] = useSearchParams();
  return search.has("terminal");
}

/** Opens or closes the panel of the thread on screen. The terminal itself runs on when that is closed. */
export function showTerminal(isOpen: boolean) {
  const address = new URL(location.href);
  const wasOpen = address.searchParams.has("terminal");
  if (isOpen) address.searchParams.set("terminal", "open");
  else address.searchParams.delete("terminal");
  // Opening it is a step, so that a phone's Back closes it.
  navigate(address.pathname + address.search, { replace: wasOpen });
}
