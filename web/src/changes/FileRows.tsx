import { ChevronRight, Plus } from "lucide-react";
import { memo } from "react";
import type { FileChange } from "../api/types";
import { type DiffLine, languageOf } from "../text/diffLines";
import { Highlighted } from "../text/Highlighted";
import { Stat } from "../text/Stat";
import { visible } from "../text/visible";
import { baseName, compact } from "../ui/format";

/** A longer line is minified or data, and would take a screen or more. */
const LONGEST_LINE = 1000;

export function FilePath({ path, oldPath }: { path: string; oldPath?: string | null }) {
  const name = baseName(path);
  const renaming = oldPath ? `${oldPath} → ` : "";
  return (
    <span className="path grow" title={renaming + path}>
      <span className="clip muted">{visible(renaming + path.slice(0, -name.length))}</span>
      <span className="clip">{visible(name)}</span>
    </span>
  );
}

export function FileName({ file: { path, old_path, status, added, removed } }: { file: FileChange }) {
  return (
    <>
      <FilePath path={path} oldPath={old_path} />
      {status !== "modified" && <span className="tag">{status}</span>}
      <Stat added={added} removed={removed} />
    </>
  );
}

export function FileHead({ file, isOpen, onClick }: { file: FileChange; isOpen: boolean; onClick(): void }) {
  return (
    <button type="button" className="file-head" aria-expanded={isOpen} onClick={onClick}>
      <ChevronRight className="chevron" />
      <FileName file={file} />
    </button>
  );
}

interface LineProps {
  path: string;
  line: DiffLine;
  onComment(path: string, line: DiffLine): void;
}

export const Line = memo(function Line({ path, line, onComment }: LineProps) {
  const { kind, number, sign, text } = line;
  const code = visible(text.slice(0, LONGEST_LINE).replace(/\r$/, ""));
  if (!sign) return <div className="diff-line hunk">{code}</div>;
  return (
    <div className={`diff-line ${kind}`}>
      {/* The arrow keys reach it. With Tab, a long diff would stand between the user and the buttons after it. */}
      <button
        type="button"
        tabIndex={-1}
        aria-label={`Comment on ${kind === "removed" ? "removed " : ""}line ${number} of ${path}`}
        onClick={() => onComment(path, line)}
      >
        <Plus />
        <span className="number">{number}</span>
        <span className="sign">{sign}</span>
      </button>
      <code>
        <Highlighted code={code} language={languageOf(path)} />
        {text.length > LONGEST_LINE && (
          <small> … {compact(text.length - LONGEST_LINE)} more characters</small>
        )}
      </code>
    </div>
  );
});
