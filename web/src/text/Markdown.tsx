// Tokens become elements one by one, and nothing becomes HTML. So all that an agent writes stays inert.

import type { MarkedToken, Token, Tokens } from "marked";
import { createElement, Fragment, memo, type ReactNode, useMemo, useState } from "react";
import { Boundary } from "../ui/Boundary";
import { CopyButton } from "../ui/CopyButton";
import { GrowingText } from "./blocks";
import { decodeEntities } from "./entities";
import { Highlighted } from "./Highlighted";
import { Pane } from "./Pane";
import { Plain } from "./Plain";
import { useExcerpt } from "./useExcerpt";
import "./markdown.css";

const PART_BLOCKS = 32;

interface Props {
  text: string;
  isUnfinished?: boolean;
}

export function Markdown(props: Props) {
  return (
    <Boundary fallback={<Plain text={props.text} />}>
      <Blocks {...props} />
    </Boundary>
  );
}

function Blocks({ text, isUnfinished = false }: Props) {
  const [shown, more] = useExcerpt(text, 60_000, 3000);
  const [growing] = useState(() => new GrowingText());
  const blocks = useMemo(() => growing.blocks(shown, isUnfinished), [growing, shown, isUnfinished]);
  return (
    <div className="markdown">
      {Array.from({ length: Math.ceil(blocks.length / PART_BLOCKS) }, (_, index) => (
        <Part key={index} tokens={blocks.slice(index * PART_BLOCKS, (index + 1) * PART_BLOCKS)} />
      ))}
      {more}
    </div>
  );
}

/** React and the browser each pass over a part that has not changed, so a frame costs no more as a text grows. */
const Part = memo(
  ({ tokens }: { tokens: Token[] }) => (
    <div className="part">{inOrder(tokens.map((token) => createElement(Block, { token })))}</div>
  ),
  (a, b) =>
    a.tokens.length === b.tokens.length && a.tokens.every((token, index) => token === b.tokens[index]),
);

const Block = memo(({ token }: { token: Token }) => draw(token));

/** As arguments, children need no keys. */
const inOrder = (nodes: ReactNode[]) => createElement(Fragment, null, ...nodes);

const drawAll = (tokens: Token[] = []) => inOrder(tokens.map(draw));

function draw(any: Token): ReactNode {
  const token = any as MarkedToken;
  switch (token.type) {
    case "paragraph":
      return <p>{drawAll(token.tokens)}</p>;
    case "heading":
      // The screen's title is the one heading of the first level.
      return createElement(`h${Math.min(token.depth + 1, 6)}`, null, drawAll(token.tokens));
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return createElement(token.type, null, drawAll(token.tokens));
    case "list":
      return token.ordered ? (
        <ol start={token.start || 1}>{drawAll(token.items)}</ol>
      ) : (
        <ul>{drawAll(token.items)}</ul>
      );
    case "list_item":
      return <li className={token.task ? "task" : undefined}>{drawAll(token.tokens)}</li>;
    case "checkbox":
      return <input type="checkbox" checked={token.checked} aria-label="Done" disabled />;
    case "code":
      return <Code code={token.text} language={token.lang?.split(" ")[0]} />;
    case "codespan":
      return <code>{token.text}</code>;
    case "table":
      return <Table {...token} />;
    case "link":
      // An address that stands by itself is not Markdown, so it shows and leads exactly as it is written.
      if (token.autolink) return link(token.href, token.text);
      return link(decodeEntities(token.href), drawAll(token.tokens));
    case "image":
      return link(decodeEntities(token.href), `Image: ${decodeEntities(token.text || token.href)}`);
    case "text":
      return token.tokens ? drawAll(token.tokens) : decodeEntities(token.text);
    case "escape":
      return token.text;
    case "html":
      return token.block ? <p className="plain">{token.text}</p> : token.text;
    case "hr":
    case "br":
      return createElement(token.type);
    case "space":
    case "def":
      return null;
  }
}

function link(href: string, label: ReactNode): ReactNode {
  if (!/^(https?:\/\/|mailto:)/i.test(href)) return <span title={href}>{label}</span>;
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {label}
    </a>
  );
}

function Code({ code, language }: { code: string; language?: string }) {
  return (
    <div className="block">
      <Pane>
        <Highlighted code={code} language={language} />
      </Pane>
      <CopyButton text={code} what="code" />
    </div>
  );
}

function Table({ header, rows }: Tokens.Table) {
  const cell = ({ header, align, tokens }: Tokens.TableCell) =>
    createElement(header ? "th" : "td", { className: align }, drawAll(tokens));
  const row = (cells: Tokens.TableCell[]) => <tr>{inOrder(cells.map(cell))}</tr>;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard
    <div className="table" tabIndex={0}>
      <table>
        <thead>{row(header)}</thead>
        <tbody>{inOrder(rows.map(row))}</tbody>
      </table>
    </div>
  );
}
