import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];

/** Undefined leaves it to Playwright's own. */
function findChromium(): string | undefined {
  const dirs = (process.env.PATH ?? "").split(delimiter);
  return process.env.CHROMIUM || NAMES.flatMap((name) => dirs.map((dir) => join(dir, name))).find(existsSync);
}

export function launch() {
  const executablePath = findChromium();
  return chromium.launch({
    executablePath,
    // The whole browser, since the headless shell shows no notifications.
    channel: executablePath ? undefined : "chromium",
    args: ["--disable-gpu", "--disable-quic", "--font-render-hinting=none", "--disable-lcd-text"],
  });
}
