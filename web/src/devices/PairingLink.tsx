import type { Schemas } from "../api/types";
import { useNow } from "../connection/clock";
import { CopyButton } from "../ui/CopyButton";
import { duration } from "../ui/format";

export function PairingLink({ pairing }: { pairing: Schemas["Pairing"] }) {
  const leftMs = pairing.expires_at - useNow();
  const link = pairing.public_link ?? pairing.link;
  if (leftMs <= 0) return <p>This link has expired. Close this, and pair again for a new one.</p>;
  return (
    <div className="pairing">
      {pairing.public_link ? (
        <QrCode rows={pairing.qr} />
      ) : (
        <p>
          This link works only on the host's machine, or through an SSH tunnel. To pair a phone, set{" "}
          <code>public_url</code> in <code>config.toml</code>.
        </p>
      )}
      <div className="card link">
        <code className="grow">{link}</code>
        <CopyButton text={link} what="link" />
      </div>
      <p className="muted clock">
        It works once, and expires in {duration(leftMs)}.<br />
        Whoever opens it can run commands as you.
      </p>
    </div>
  );
}

/** The margin that a scanner needs, in modules. */
const QUIET = 4;

function QrCode({ rows }: { rows: string[] }) {
  const side = rows.length + 2 * QUIET;
  const modules = rows.flatMap((row, y) =>
    [...row].map((bit, x) => (bit === "1" ? `M${x} ${y}h1v1h-1z` : "")),
  );
  return (
    <svg
      className="qr"
      viewBox={`${-QUIET} ${-QUIET} ${side} ${side}`}
      role="img"
      aria-label="QR code of the link"
    >
      <path d={modules.join("")} shapeRendering="crispEdges" />
    </svg>
  );
}
