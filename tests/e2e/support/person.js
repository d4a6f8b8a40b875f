// Somebody at a browser, for tests in other languages: `node person.js PROFILE URL BUTTON [NAME]`.
// They open the page, type their name if they have one, and press the button. It prints the page that follows.

import { chromium, expect } from "@playwright/test";
import config from "../playwright.config.js";

const [profile, url, name, typed] = process.argv.slice(2);
const { launchOptions } = config.use;
// The address that Voter prints is no name, and the last rule would catch it.
const args = launchOptions.args.map((flag) => flag.replace("MAP * ~NOTFOUND", "$&, EXCLUDE 127.0.0.1"));
const browser = await chromium.launchPersistentContext(profile, { ...launchOptions, args });
const page = await browser.newPage();
await page.goto(url);
if (typed) await page.getByLabel("Your name").fill(typed);
const button = page.getByRole("button", { name, exact: true });
await button.click();
await expect(button.and(page.locator(":enabled"))).toHaveCount(0, { timeout: 20_000 });
await page.waitForLoadState();
process.stdout.write(await page.locator("body").innerText());
await browser.close();
