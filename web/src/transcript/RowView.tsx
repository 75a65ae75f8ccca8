import { memo, type ReactNode } from "react";
import { ForgeMessage } from "../branch/ForgeMessage";
import { ForkedDivider } from "../fork/Origin";
import { FilesRewoundDivider, RewoundDivider } from "../rewind/Dividers";
import { Boundary } from "../ui/Boundary";
import { ItemView } from "./ItemView";
import { Prompt } from "./Prompt";
import { Earlier, Failure, Fold, Working } from "./ResponseRows";
import { RosterHead, Runs, SubagentLine } from "./Roster";
import type { Placing, Shape } from "./rows";
import { Group } from "./Tool";

type Props = Shape & Placing & { id: string };

/** A row's fields are its props, so that one whose item is unchanged is not drawn again. */
export const RowView = memo(function RowView(row: Props) {
  let view: ReactNode = (
    <Boundary fallback={<p className="muted">This cannot be shown.</p>}>{content(row)}</Boundary>
  );
  for (let depth = 0; depth < row.depth; depth++) view = <div className="nested">{view}</div>;
  if (row.box) view = <div className={`box ${row.box}`}>{view}</div>;
  return row.isRewound ? <div className="rewound">{view}</div> : view;
});

function content(row: Props): ReactNode {
  switch (row.type) {
    case "prompt":
      if (row.response.sender === "forge") return <ForgeMessage text={row.response.prompt ?? ""} />;
      return <Prompt {...row.response} text={row.response.prompt ?? ""} />;
    case "fold":
      return <Fold {...row} />;
    case "working":
      return <Working {...row} />;
    case "error":
      return <Failure text={row.response.error ?? ""} />;
    case "earlier":
      return <Earlier {...row} />;
    case "item":
      return <ItemView {...row} />;
    case "group":
      return <Group {...row} />;
    case "roster":
      return <RosterHead {...row} />;
    case "subagent":
      return <SubagentLine {...row} />;
    case "runs":
      return <Runs {...row} />;
    case "rewound":
      return <RewoundDivider {...row} />;
    case "files rewound":
      return <FilesRewoundDivider />;
    case "forked":
      return <ForkedDivider origin={row.origin} />;
  }
}
