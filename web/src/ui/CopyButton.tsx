import { Check, Copy } from "lucide-react";
import { useState } from "react";
import { IconButton } from "./IconButton";
import { complain } from "./Toasts";

export function CopyButton({ text, what }: { text: string; what: string }) {
  const [isCopied, setCopied] = useState(false);
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text);
      setCopied(true);
      setTimeout(() => setCopied(false), 1500);
    } catch {
      complain("The browser would not copy it. Select the text instead.");
    }
  };
  const label = isCopied ? "Copied" : `Copy ${what}`;
  return <IconButton className="copy" icon={isCopied ? Check : Copy} label={label} onClick={copy} />;
}
