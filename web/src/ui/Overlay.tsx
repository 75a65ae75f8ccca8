import type { ReactNode } from "react";
import { create } from "zustand";

const useOverlay = create<{ dialog?: ReactNode }>(() => ({}));

/** Opens a dialog from a menu or the palette, which are gone before it is. */
export function showDialog(draw: (close: () => void) => ReactNode) {
  const dialog = draw(() => {
    // A slow call can finish after its dialog was closed, and must not close the next one.
    if (useOverlay.getState().dialog === dialog) useOverlay.setState({ dialog: undefined });
  });
  useOverlay.setState({ dialog });
}

export function Overlay() {
  return useOverlay().dialog;
}
