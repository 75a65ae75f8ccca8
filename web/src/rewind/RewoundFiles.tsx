import { useMemo, useState } from "react";
import type { Schemas } from "../api/types";
import { FilePath } from "../changes/FileRows";
import { count } from "../ui/format";

type File = Schemas["RewoundFile"];

const STEP_FILES = 200;

/** The gravest comes first. */
const MARKS = [
  {
    name: "conflict",
    label: "conflict",
    tone: "failed",
    meaning: "You changed it too, and your change would be lost.",
  },
  {
    name: "contested",
    label: "contested",
    tone: "failed",
    meaning: "It changed while another thread was at work here.",
  },
  { name: "merged", label: "merged", tone: "waiting", meaning: "You changed it too, and your change stays." },
  {
    name: "no_edit_tool",
    label: "no edit tool",
    tone: "",
    meaning: "A command changed it, or you did during a response.",
  },
] as const;

const EFFECTS: Partial<Record<File["status"], string>> = { added: "comes back", deleted: "is deleted" };

function rankOf(file: File): number {
  const gravest = MARKS.findIndex(({ name }) => file[name]);
  return gravest < 0 ? MARKS.length : gravest;
}

/** The files that a rewind changes. Marked ones are first, so that thousands of others cannot hide a conflict. */
export function RewoundFiles({ files }: { files: File[] }) {
  const [listed, setListed] = useState(STEP_FILES);
  const sorted = useMemo(() => files.toSorted((a, b) => rankOf(a) - rankOf(b)), [files]);
  const marksInUse = MARKS.filter(({ name }) => files.some((file) => file[name]));
  if (files.length === 0) return null;
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard */}
      <ul className="card list rewound-files" aria-label="Files that change" tabIndex={0}>
        {sorted.slice(0, listed).map((file) => (
          <li key={file.path}>
            <FilePath path={file.path} />
            {EFFECTS[file.status] && <small>{EFFECTS[file.status]}</small>}
            {MARKS.filter(({ name }) => file[name]).map(({ label, tone }) => (
              <span key={label} className={`tag ${tone}`}>
                {label}
              </span>
            ))}
          </li>
        ))}
        {files.length > listed && (
          <li>
            <button
              type="button"
              className="picker"
              data-repeatable
              onClick={() => setListed(listed + STEP_FILES)}
            >
              Show more of the {count(files.length, "file")}
            </button>
          </li>
        )}
      </ul>
      {marksInUse.length > 0 && (
        <ul className="legend" aria-label="What the marks mean">
          {marksInUse.map(({ label, tone, meaning }) => (
            <li key={label}>
              <span className={`tag ${tone}`}>{label}</span> {meaning}
            </li>
          ))}
        </ul>
      )}
    </>
  );
}
