export interface DiffLine {
  index: number;
  kind: "added" | "removed" | "same" | "hunk";
  /** In the new file, or in the old one if it was removed. */
  number?: number;
  sign?: string;
  text: string;
}

const KINDS: Record<string, DiffLine["kind"]> = { "+": "added", "-": "removed", " ": "same" };

/** Reads the hunks of a unified diff. */
export function diffLines(lines: string[]): DiffLine[] {
  let [before, after] = [Number.NaN, Number.NaN];
  return lines.map((line, index) => {
    const kind = KINDS[line.charAt(0)];
    if (!kind) {
      const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
      if (line.startsWith("@@")) [before, after] = [Number(hunk?.[1]), Number(hunk?.[2])];
      return { index, kind: "hunk", text: line };
    }
    const number = kind === "removed" ? before : after;
    if (kind !== "added") before++;
    if (kind !== "removed") after++;
    return { index, kind, number: number || undefined, sign: line.charAt(0), text: line.slice(1) };
  });
}

/** `path` is any text that ends in a file's name. */
export const languageOf = (path: string) => /\.(\w+)$/.exec(path)?.[1];
