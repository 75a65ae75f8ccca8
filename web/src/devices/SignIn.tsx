import { useState } from "react";
import { Refusal } from "../api/client";
import { Logo } from "../ui/Logo";
import { Trouble } from "../ui/Trouble";
import { codeIn, pair, usePairing } from "./pair";
import "./devices.css";

export function SignIn() {
  const { error } = usePairing();
  const [link, setLink] = useState("");
  const code = codeIn(link);
  const isSpent = error instanceof Refusal && error.problem.code === "unauthorized";
  return (
    <main className="sign-in">
      <Logo size={40} />
      <h1>{isSpent ? "This link is used or expired" : "Sign in to abide"}</h1>
      {!isSpent && <Trouble error={error} />}
      <p className="muted">A link signs in one browser, once. Get one in a terminal on the host's machine:</p>
      <dl className="card">
        <dt>
          <code>abide</code>
        </dt>
        <dd>opens the app on that machine</dd>
        <dt>
          <code>abide pair</code>
        </dt>
        <dd>shows a link and a QR code for another device</dd>
      </dl>
      {/* An installed app has no address bar to open a link in. */}
      <form
        onSubmit={(event) => {
          event.preventDefault();
          if (code) pair(code);
        }}
      >
        <input
          aria-label="Sign-in link"
          placeholder="Or paste a link here"
          value={link}
          onChange={(event) => setLink(event.target.value)}
        />
        <button type="submit" className="button primary" disabled={!code}>
          Sign in
        </button>
      </form>
    </main>
  );
}
