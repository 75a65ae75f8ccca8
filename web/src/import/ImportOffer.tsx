import { Import } from "lucide-react";
import { Link } from "wouter";
import { count } from "../ui/format";
import { useConversations } from "./importing";

/** For the first run. It shows only if there is something to bring. */
export function ImportOffer() {
  const fresh = useConversations().data?.filter(({ has_new }) => has_new) ?? [];
  if (fresh.length === 0) return null;
  const agents = new Intl.ListFormat("en").format(new Set(fresh.map(({ agent }) => agent)));
  return (
    <ul className="card list offer">
      <li>
        <Import />
        <div className="grow">
          Bring your history
          <small>
            {count(fresh.length, "conversation")} from {agents}, to search and continue here.
          </small>
        </div>
        <Link className="button" href="/import">
          Import…
        </Link>
      </li>
    </ul>
  );
}
