import type { ReactNode } from "react";
import { create } from "zustand";

const useOverlay = create<{ dialog?: ReactNode }>(() => ({}));

/** Opens a dialog from a menu or the palette, which are gone before it is. */
export function showDialog(draw: (close: () => void) => ReactNode) {
  useOverlay.setState({ dialog: draw(() => useOverlay.setState({ dialog: undefined })) });
}

export function Overlay() {
  return useOverlay().dialog;
}
