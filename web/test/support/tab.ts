import type { Locator, Page } from "playwright-core";
import { expect } from "vitest";

/** A browser's tab, with the parts of the app by the names that a user of a screen reader has for them. */
export class Tab {
  constructor(
    readonly page: Page,
    readonly origin: string,
  ) {}

  get sidebar() {
    return this.page.getByRole("navigation", { name: "Threads" });
  }

  get transcript() {
    return this.region("Transcript");
  }

  get composer() {
    return this.page.getByRole("textbox", { name: "Message", exact: true });
  }

  get dialog() {
    return this.page.getByRole("dialog");
  }

  /** That of the transcript's response with this index, not counting rewound ones. */
  responseMenu = (index: number) => this.button("Retry, rewind or fork").nth(index);
  region = (name: string) => this.page.getByRole("region", { name, exact: true });
  list = (name: string) => this.page.getByRole("list", { name, exact: true });
  button = (name: string | RegExp) => this.page.getByRole("button", { name, exact: true });
  press = (keys: string) => this.page.keyboard.press(keys);
  go = (path: string) => this.page.goto(this.origin + path);

  /** Waits until a button that has only just arrived takes clicks and keys. */
  ready = (control: Locator) => control.and(this.page.locator(":not([aria-disabled=true])")).waitFor();

  /** Ends a gesture, so that a click on the same place or another Enter is not the second half of a double one. */
  async lookAway() {
    await this.page.mouse.move(0, 0);
    await this.press("F9");
  }

  attach = (file: Parameters<Locator["setInputFiles"]>[0]) =>
    this.page.locator("input[type=file]").setInputFiles(file);

  /** Waits until the transcript shows this. */
  shows = (text: string | RegExp) => this.transcript.getByText(text).first().waitFor();

  async open(thread: string) {
    await this.go(`/t/${thread}`);
    await this.transcript.waitFor();
  }

  async send(text: string) {
    await this.composer.fill(text);
    await this.composer.press("Enter");
  }

  /** Opens a menu, and chooses the entry that starts so. */
  async choose(menu: string | RegExp, entry: string | RegExp) {
    await this.button(menu).click();
    await this.page.getByRole("menu").getByText(entry).first().click();
  }

  async chooseOnResponse(index: number, entry: string) {
    await this.lookAway();
    await this.responseMenu(index).click();
    await this.page.getByRole("menu").getByText(entry).click();
  }
}

/** The text of an element, once it is as expected. White space counts as one space. */
export const expectText = (locator: Locator) =>
  expect.poll(async () => (await locator.allInnerTexts()).join(" ").replace(/\s+/g, " ").trim());

export const gone = (locator: Locator) => locator.waitFor({ state: "hidden" });

/** Waits until no button is dimmed for having only just arrived. */
export const allReady = (page: Page) =>
  page.locator("[aria-disabled=true]").first().waitFor({ state: "detached" });
