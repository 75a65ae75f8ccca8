import { useExcerpt } from "./useExcerpt";
import "./text.css";

export function Plain({ text, className = "" }: { text: string; className?: string }) {
  const [shown, more] = useExcerpt(text);
  return (
    <div className={`plain ${className}`}>
      {shown}
      {more}
    </div>
  );
}
