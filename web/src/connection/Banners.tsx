import { CloudOff, RotateCw, TriangleAlert, X } from "lucide-react";
import type { Schemas } from "../api/types";
import { ThreadLinks } from "../threads/ThreadLinks";
import { moment } from "../ui/format";
import { IconButton } from "../ui/IconButton";
import { stored } from "../ui/stored";
import { Worded } from "../ui/Worded";
import { useHost } from "./host";
import "./banners.css";

/** What there is to say about the host, under the bar of every screen. */
export function Banners() {
  const { presence, status } = useHost();
  return (
    <div role="status">
      {presence === "away" && (
        <p className="banner away">
          <CloudOff /> <span>The host is away. What you send is held until it is back.</span>
        </p>
      )}
      {presence === "stopped" && (
        <p className="banner">
          <CloudOff />
          <span>
            The host was stopped, and its work is paused. <code>abide host start</code> continues it.
          </span>
        </p>
      )}
      {presence === "here" && status?.trouble && (
        <p className="banner trouble">
          <TriangleAlert />{" "}
          <span>
            <Worded text={status.trouble} />
          </span>
        </p>
      )}
      {presence === "here" && status && <Receipt status={status} />}
    </div>
  );
}

const [useDismissed, dismiss] = stored("receipt", 0);

function Receipt({ status }: { status: Schemas["HostStatus"] }) {
  if (useDismissed() === status.started_at || status.continued.length === 0) return null;
  const parts = {
    Continued: status.continued,
    "Kept alive": status.kept_alive,
    "Waiting for you": status.waiting,
  };
  return (
    <section className="banner receipt" aria-label="Receipt">
      <RotateCw />
      <p className="grow">
        <b>The host restarted {moment(status.started_at)}.</b>
        {Object.entries(parts)
          .filter(([, threads]) => threads.length > 0)
          .map(([what, threads]) => (
            <span key={what}>
              {` ${what}: `}
              <ThreadLinks threads={threads} />.
            </span>
          ))}
      </p>
      <IconButton icon={X} label="Dismiss" onClick={() => dismiss(status.started_at)} />
    </section>
  );
}
