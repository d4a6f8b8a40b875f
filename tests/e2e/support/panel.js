// One person's browser, with the panel in its frame.

import AxeBuilder from "@axe-core/playwright";
import { expect } from "@playwright/test";
import { MOUNT } from "./host.js";

export class Panel {
  /** Console errors, and requests that left the mount. */
  faults = [];
  /** Set where a test causes failed requests, which Chromium logs as errors. */
  expectsRefusals = false;

  constructor(page, host) {
    this.page = page;
    this.host = host;
    page.on("pageerror", (error) => this.faults.push(error.stack));
    page.on("console", (message) => {
      const isExcused = this.expectsRefusals && /^Failed to load resource/.test(message.text());
      if (message.type() === "error" && !isExcused) this.faults.push(message.text());
    });
    page.on("request", (request) => {
      if (request.frame().parentFrame() && !request.url().startsWith(host.origin + MOUNT)) this.faults.push(request.url());
    });
  }

  async open() {
    await this.page.goto(this.host.origin);
    this.frame = this.page.frames()[1];
  }

  at(selector) {
    return this.frame.locator(selector);
  }

  card(id) {
    return this.at(`#proposal-${id}`);
  }

  button(id, name) {
    return this.card(id).getByRole("button", { name, exact: name === "Comment" });
  }

  comment(id) {
    return this.card(id).getByLabel(`Comment on #${id}`, { exact: true });
  }

  /** On a long board, a card is one row until it is opened. */
  async unfold(id) {
    await expect(this.card(id)).toBeVisible();
    const row = this.card(id).locator(".body:not([open]) > summary");
    if (await row.count()) await row.click();
  }

  /** Another window of the same browser, on the same page. */
  async twin() {
    const twin = new Panel(await this.page.context().newPage(), this.host);
    twin.faults = this.faults;
    await twin.open();
    await twin.frame.goto(this.frame.url());
    return twin;
  }

  /** Opens the box of an own comment in the timeline, by its text. */
  async edit(text) {
    const remark = this.at(`#${await this.at(".timeline > li").filter({ hasText: text }).getAttribute("id")}`);
    await remark.getByText("Edit", { exact: true }).click();
    return { box: remark.getByLabel("Your comment"), press: (name) => remark.getByRole("button", { name }).click(), remark };
  }

  async vote(id, name, comment) {
    await this.unfold(id);
    if (comment) await this.comment(id).fill(comment);
    const answered = this.page.waitForResponse(/\/vote$/);
    await this.press(id, name);
    await answered;
    await expect(this.at(`#vote-${id}[aria-busy]`)).toHaveCount(0);
  }

  /** No person clicks as soon after an update as a test does, so the panel may ask for a second click. */
  async press(id, name) {
    await expect(async () => {
      await this.button(id, name).click();
      expect(await this.card(id).getByText("The list has just moved").count()).toBe(0);
    }).toPass();
  }

  /** Lets the next post to this route reach Voter, and loses the reply. */
  loseReply(route) {
    this.expectsRefusals = true;
    return this.page.route(route, async (intercepted) => {
      const [request, { port }] = [intercepted.request(), new URL(this.host.origin)];
      const headers = { ...(await request.allHeaders()), host: `withvibe.test:${port}` };
      await intercepted.fetch({ url: request.url().replace("withvibe.test", "127.0.0.1"), headers });
      await intercepted.abort();
    }, { times: 1 });
  }

  /** Keeps posts to this route from Voter, until the function that it returns is called. */
  async holdPosts(route) {
    let release;
    const released = new Promise((resolve) => (release = resolve));
    await this.page.route(route, (intercepted) => released.then(() => intercepted.continue()));
    return release;
  }

  async follow(link) {
    await Promise.all([this.frame.waitForNavigation(), link.click()]);
  }

  async saveRules(rules, { isLost = false } = {}) {
    if ((await this.at("#edit-rules").getAttribute("open")) === null) await this.at("#edit-rules summary").click();
    for (const [name, value] of Object.entries(rules)) {
      const control = this.at(`#rule-${name}`);
      await (typeof value === "boolean" ? control.selectOption(String(value)) : control.fill(String(value)));
    }
    await Promise.all([this.page.waitForEvent(isLost ? "requestfailed" : "response", (event) => event.url().endsWith("/settings")), this.at("#rules-form .primary").click()]);
    await expect(this.at("#rules-form")).not.toHaveAttribute("aria-busy");
  }

  /** The page learns nothing more but from the replies to its own posts. */
  stopUpdates() {
    this.expectsRefusals = true;
    return this.page.route(/\/(ui\/app|live)$/, (route) => route.abort());
  }

  /** A headless tab is always visible, so this tells the page what a browser would. */
  setHidden(isHidden) {
    return this.frame.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, isHidden);
  }

  /** Rests the pointer on an element, and returns what tells where a click there would land. */
  async aimAt(element) {
    await element.hover();
    const box = await element.boundingBox();
    const point = [box.x + box.width / 2, box.y + box.height / 2];
    const target = () => this.frame.evaluate(([x, y]) => {
      const button = document.elementFromPoint(x, y).closest(".card button");
      return button && `${button.textContent} #${button.closest(".card").dataset.proposal}`;
    }, point);
    return { point, target };
  }

  /** Takes screenshots and runs axe in both schemes. In WithVibe the panel would stay dark. */
  async inspect(path) {
    await this.at("[data-dark]").evaluateAll((views) => views.forEach((view) => view.removeAttribute("data-dark")));
    for (const colorScheme of ["light", "dark"]) {
      await this.page.emulateMedia({ colorScheme });
      await expect(this.at("body")).toHaveCSS("background-color", colorScheme === "dark" ? "rgb(27, 29, 35)" : "rgb(246, 247, 249)");
      await this.page.screenshot({ path: `${path}-${colorScheme}.png` });
      await this.expectAccessible();
    }
  }

  async expectAccessible() {
    const { violations } = await new AxeBuilder({ page: this.page }).include(["iframe", "html"]).analyze();
    expect(violations.map(({ id, nodes }) => [id, nodes.map(({ html, failureSummary }) => html + failureSummary)])).toEqual([]);
    expect(await this.frame.evaluate(() => document.documentElement.scrollWidth - innerWidth)).toBeLessThanOrEqual(0);
  }
}
