import { create } from "zustand";
import { api, reply } from "../api/client";
import { setToken, useToken } from "./token";

export const usePairing = create<{ busy: boolean; error?: unknown }>(() => ({ busy: false }));

export function codeIn(link: string): string | undefined {
  return /#pair=([^&\s]+)/.exec(link)?.[1];
}

/** Trades a link's one-time code for this browser's own token. */
export async function pair(code: string) {
  usePairing.setState({ busy: true }, true);
  try {
    if (!(await discardIfSignedIn(code))) {
      setToken((await reply(api.POST("/api/devices", { body: { code, name: deviceName() } }))).token);
    }
    usePairing.setState({ busy: false });
  } catch (error) {
    usePairing.setState({ busy: false, error });
  }
}

/**
 * `abide` opens a new link each time, which should not make one browser many devices. The link is spent all the same,
 * since it stays in the browser's history. Returns whether the browser is signed in.
 */
async function discardIfSignedIn(code: string): Promise<boolean> {
  if (useToken.getState() === null) return false;
  const { response } = await api.POST("/api/pairings/discard", { body: { code } });
  return response.ok;
}

export function pairFromAddress() {
  const code = codeIn(location.hash);
  if (!code) return;
  history.replaceState(null, "", location.pathname + location.search);
  pair(code);
}

// The first match counts, since each of these also claims to be those after it.
const BROWSERS = { Edge: /Edg/, Firefox: /Firefox|FxiOS/, Chrome: /Chrome|CriOS/, Safari: /Safari/ };
const SYSTEMS = {
  iPhone: /iPhone/,
  iPad: /iPad/,
  Android: /Android/,
  Mac: /Mac/,
  Windows: /Win/,
  Linux: /Linux/,
};

function deviceName(): string {
  const first = (names: Record<string, RegExp>) =>
    Object.entries(names).find(([, sign]) => sign.test(navigator.userAgent))?.[0];
  return [first(BROWSERS) ?? "A browser", first(SYSTEMS)].filter(Boolean).join(" on ");
}
