import { createElement, Fragment } from "react";
import { sentence } from "./format";

/** Words of the host's, which puts commands between backticks. */
export function Worded({ text }: { text: string }) {
  const parts = sentence(text).split(/`([^`]+)`/);
  return createElement(
    Fragment,
    null,
    ...parts.map((part, index) => (index % 2 ? <code>{part}</code> : part)),
  );
}
