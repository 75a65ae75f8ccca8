import type { Request } from "../api/types";
import { Diff } from "../text/Diff";
import { Markdown } from "../text/Markdown";
import { Output } from "../text/Output";

/** Spells out the characters that could make a command read as another: those that hide, or reorder. */
export function visible(text: string): string {
  const spelled = (character: string) =>
    `⟨U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}⟩`;
  return text.replace(/(?![\n\t]|\r\n)[\p{Cc}\p{Cf}]/gu, spelled);
}

/** Exactly what would run or change. */
export function Detail({ request: { kind, title, detail } }: { request: Request }) {
  if (!detail || kind === "question") return null;
  if (kind === "plan") return <Markdown text={detail} />;
  return /^@@( |$)/m.test(detail) ? (
    <Diff text={visible(detail)} path={title} />
  ) : (
    <Output text={visible(detail)} />
  );
}
