import { ClipboardList, FolderLock, MessageCircleQuestion, Shield } from "lucide-react";
import type { Request } from "../api/types";
import { Detail } from "../requests/Detail";
import { capitalized } from "../ui/format";
import { Disclosure, type Opening } from "./Disclosure";

const ICONS = { approval: Shield, question: MessageCircleQuestion, plan: ClipboardList, trust: FolderLock };

export function SettledRequest({ request, ...opening }: Opening & { request: Request }) {
  const Icon = ICONS[request.kind];
  const verdict = capitalized(request.settled ?? "");
  return (
    <>
      <Disclosure {...opening}>
        <Icon /> <span className="clip verdict">{verdict}</span>{" "}
        <span className="clip aside">{request.title}</span>
      </Disclosure>
      {opening.isOpen && (
        <div className="detail">
          {request.questions.map(({ text }) => (
            <p key={text}>{text}</p>
          ))}
          <Detail request={request} />
          <p className="muted">{verdict}</p>
        </div>
      )}
    </>
  );
}
