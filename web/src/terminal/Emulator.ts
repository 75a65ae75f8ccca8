// xterm.js, as the panel needs it. Only this file imports it, and it is loaded when a panel is first opened.

import { FitAddon } from "@xterm/addon-fit";
import { Terminal } from "@xterm/xterm";
import { createStore } from "zustand";
import type { Schemas } from "../api/types";
import { matches, SHORTCUTS } from "../ui/shortcuts";
import "@xterm/xterm/css/xterm.css";

type Size = Schemas["TerminalSize"];

const FONT_SIZE = 12.5;
/** This is as many rows as the terminal's keeper has. */
const SCROLLBACK_ROWS = 2000;
const FULL_RESET = "\x1bc";
const HIDE_CURSOR = "\x1b[?25l";

export interface Listener {
  typed(bytes: Uint8Array<ArrayBuffer>): void;
  /** The panel has room for another size. */
  resized(size: Size): void;
}

export class Emulator {
  /** While this is set, the next key counts as one with Ctrl. */
  readonly isControlHeld = createStore(() => false);
  listener?: Listener;

  private readonly terminal = new Terminal({
    fontFamily: '"JetBrains Mono", ui-monospace, monospace',
    fontSize: FONT_SIZE,
    scrollback: SCROLLBACK_ROWS,
    // Programs choose their colours for a dark screen, so it is dark in either theme.
    theme: { background: "#131414", foreground: "#e7e8e6", cursor: "#55cdb8" },
  });
  private readonly fitting = new FitAddon();
  private readonly room = new ResizeObserver(() => this.listener?.resized(this.wantedSize()));

  /** A cell is measured only once, so the font has to be there first. Without it, another font will do. */
  static async load(): Promise<Emulator> {
    await document.fonts.load(`${FONT_SIZE}px "JetBrains Mono"`).catch(() => {});
    return new Emulator();
  }

  open(parent: HTMLElement) {
    this.terminal.loadAddon(this.fitting);
    this.terminal.open(parent);
    // Scroll bars come with a larger client's size, and must not make this the client in use.
    this.room.observe(parent, { box: "border-box" });
    this.terminal.onData((text) => this.listener?.typed(new TextEncoder().encode(this.withControl(text))));
    // The oldest kind of mouse report is not UTF-8.
    this.terminal.onBinary((text) =>
      this.listener?.typed(Uint8Array.from(text, (byte) => byte.charCodeAt(0))),
    );
    this.terminal.attachCustomKeyEventHandler((event) => !matches(event, SHORTCUTS.terminal));
    // The app's other shortcuts stop here, so that no key for the shell can answer a request.
    parent.addEventListener("keydown", (event) => {
      if (!matches(event, SHORTCUTS.terminal)) event.stopPropagation();
    });
    // The terminal may be taller than the panel. xterm.js keeps its text field where the cursor is.
    this.terminal.onCursorMove(() => this.terminal.textarea?.scrollIntoView({ block: "nearest" }));
    this.scrollByTouch(parent);
  }

  dispose() {
    this.room.disconnect();
    this.terminal.dispose();
  }

  focus() {
    this.terminal.focus();
  }

  /** The size that fills the panel. The terminal has another while some other client is the one in use. */
  wantedSize(): Size {
    const fit = this.fitting.proposeDimensions();
    return { columns: fit?.cols || this.terminal.cols, rows: fit?.rows || this.terminal.rows };
  }

  /** Readies it for a drawing of the whole screen, once all earlier output has been drawn. */
  beginScreen(size: Size, dropsScrollback: boolean) {
    this.terminal.write(dropsScrollback ? FULL_RESET : "", () =>
      this.terminal.resize(size.columns, size.rows),
    );
  }

  write(output: Uint8Array, onDrawn: () => void) {
    this.terminal.write(output, onDrawn);
  }

  showLastScreen(lines: string) {
    this.beginScreen(this.wantedSize(), true);
    this.terminal.write(lines + HIDE_CURSOR);
  }

  press(key: string) {
    this.terminal.input(key);
    this.focus();
  }

  pressArrow(letter: string) {
    this.press(`\x1b${this.terminal.modes.applicationCursorKeysMode ? "O" : "["}${letter}`);
  }

  paste(text: string) {
    this.terminal.paste(text);
  }

  private withControl(text: string): string {
    if (!this.isControlHeld.getState() || text.length !== 1) return text;
    this.isControlHeld.setState(false);
    // Ctrl keeps the five lowest bits of a key's code.
    return /[ @-~]/.test(text) ? String.fromCharCode(text.charCodeAt(0) & 0x1f) : text;
  }

  /** xterm.js scrolls only by the wheel. */
  private scrollByTouch(parent: HTMLElement) {
    let lastY = 0;
    parent.addEventListener("touchstart", ({ touches }) => {
      lastY = touches[0]?.clientY ?? 0;
    });
    parent.addEventListener("touchmove", ({ touches }) => {
      const rowHeight = parent.clientHeight / this.terminal.rows;
      const rows = Math.trunc((lastY - (touches[0]?.clientY ?? lastY)) / rowHeight);
      lastY -= rows * rowHeight;
      this.terminal.scrollLines(rows);
    });
  }
}
