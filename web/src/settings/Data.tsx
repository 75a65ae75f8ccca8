import useSWR from "swr";
import { api, reply } from "../api/client";
import { capitalized, size } from "../ui/format";
import { Trouble } from "../ui/Trouble";

export function Data() {
  const { data: uses, error } = useSWR("disk", () => reply(api.GET("/api/host/disk")));
  return (
    <section>
      <header>
        <h2>Your data</h2>
        {uses && <small>{size(uses.reduce((sum, { bytes }) => sum + bytes, 0))} on the host's disk</small>}
      </header>
      <Trouble error={error} />
      <ul className="card list dense" aria-label="Your data">
        {uses?.map(({ what, bytes }) => (
          <li key={what}>
            <span className="grow">{capitalized(what.replaceAll("-", " "))}</span>{" "}
            <span className="muted clock">{size(bytes)}</span>
          </li>
        ))}
        <li>
          <small>
            To back up every thread, also while they work, run <code>abide backup FILE</code> on the host.
          </small>
        </li>
      </ul>
    </section>
  );
}
