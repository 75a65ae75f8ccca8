import { createElement, Fragment } from "react";
import { useShortPath } from "../connection/host";
import { sentence } from "./format";

/** Words of the host's, which puts commands between backticks. */
export function Worded({ text }: { text: string }) {
  const short = useShortPath();
  const parts = sentence(text.replace(/(?<=^| )\/[^\s,]+/g, short)).split(/`([^`]+)`/);
  return createElement(
    Fragment,
    null,
    ...parts.map((part, index) => (index % 2 ? <code>{part}</code> : part)),
  );
}
