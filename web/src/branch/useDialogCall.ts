import { useEffect, useRef, useState } from "react";
import { complain } from "../ui/Toasts";
import { type BranchCall, callBranch, showNotes } from "./calls";

/** Makes a dialog's call, and closes the dialog if it succeeds. The call can outlast it, and then fails in a toast. */
export function useDialogCall(thread: string, onClose: () => void) {
  const [progress, setProgress] = useState<{ isBusy?: boolean; error?: unknown }>({});
  const isOpen = useRef(false);
  useEffect(() => {
    isOpen.current = true;
    return () => {
      isOpen.current = false;
    };
  }, []);

  const make = async (call: BranchCall) => {
    setProgress({ isBusy: true });
    try {
      showNotes(await callBranch(thread, call));
      onClose();
    } catch (error) {
      if (isOpen.current) setProgress({ error });
      else complain(error);
    }
  };
  return { ...progress, make };
}
