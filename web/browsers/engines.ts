// How each browser's WebDriver server is started, and what it is asked for.

import { resolve } from "node:path";

export interface Engine {
  name: string;
  /** The server's command, which takes `--port=N` after it. */
  command: [program: string, ...args: string[]];
  capabilities: object;
}

/** `cargo xtask lab browsers` installs it here. */
const GECKODRIVER = resolve(import.meta.dirname, "../../target/lab/geckodriver/bin/geckodriver");

function firefox(name: string, prefs: object): Engine {
  const options = { binary: "/usr/bin/firefox-esr", args: ["-headless"], prefs };
  return { name, command: [GECKODRIVER], capabilities: { "moz:firefoxOptions": options } };
}

export const ENGINES: Engine[] = [
  {
    name: "chromium",
    command: ["chromedriver"],
    // Chromium's sandbox does not start for root.
    capabilities: { "goog:chromeOptions": { args: ["--headless", "--no-sandbox", "--disable-gpu"] } },
  },
  firefox("firefox", {}),
  // Firefox 140 and Safari 18 lack these two features.
  firefox("firefox-without-new-css", {
    "layout.css.anchor-positioning.enabled": false,
    "layout.css.field-sizing.enabled": false,
  }),
  {
    name: "webkit",
    command: ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1400x1100x24", "WebKitWebDriver"],
    capabilities: {},
  },
];
