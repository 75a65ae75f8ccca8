import { create } from "zustand";

/** How often the composer has been asked to take the focus. */
export const useFocusRequests = create(() => 0);

export const focusComposer = () => useFocusRequests.setState((requests) => requests + 1);
