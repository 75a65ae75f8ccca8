import { memo, useEffect } from "react";
import { create } from "zustand";

/** Past this, colour costs more time than it saves. */
const LONGEST = 8000;

const useHighlighter = create<Partial<typeof import("./highlight")>>(() => ({}));

/** Code, which is plain until the highlighter has loaded, and stays so if it cannot be. */
export const Highlighted = memo(function Highlighted({
  code,
  language,
}: {
  code: string;
  language?: string;
}) {
  const { highlight } = useHighlighter();
  const isWanted = language && code.length <= LONGEST;
  useEffect(() => {
    if (!isWanted || highlight) return;
    import("./highlight").then(
      ({ highlight }) => useHighlighter.setState({ highlight }),
      () => {},
    );
  }, [isWanted, highlight]);
  return isWanted && highlight ? highlight(code, language) : code;
});
