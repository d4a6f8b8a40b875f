import { expect, test } from "./support/fixtures.js";
import { MOUNT } from "./support/host.js";

test("an idle panel asks for nothing, and renews a stream that ends", async ({ host, agent, visit }) => {
  // A first request stores her name, and the page would rightly fetch that change.
  expect((await fetch(`${host.api}${MOUNT}/ui/version`, { headers: { cookie: "withvibe_session=ada" } })).status).toBe(200);
  const id = await agent.propose("Tick");
  const ada = await visit("ada", { prepare: (page) => page.clock.install() });
  host.relayed.length = 0;
  await ada.page.clock.runFor(40_000);
  await expect(ada.card(id).locator(".left")).toHaveText(/^9:[01]\d left/);
  expect(host.relayed).toEqual([]);

  for (const stream of host.streams) stream.end();
  await expect.poll(() => host.relayed).toEqual(["/ui/events"]);
  await expect(ada.card(await agent.propose("Tock"))).toBeVisible();
});

test("the countdown is right in a browser whose clock is wrong", async ({ agent, visit }) => {
  const id = await agent.propose("Tick");
  const ada = await visit("ada", { prepare: (page) => page.clock.setSystemTime(Date.now() + 3 * 3_600_000) });
  await expect(ada.card(id).locator(".left")).toHaveText(/^9:\d\d left/);
  await expect(ada.card(id).locator(".left")).not.toHaveText(await ada.card(id).locator(".left").textContent());
});

test("a hidden tab counts what awaits me in its title and icon, and tells a screen reader", async ({ voter, agent, visit }) => {
  await voter.cli("rules --required-approvals 2");
  const ada = await visit("ada");
  const shown = () => ada.frame.evaluate(() => [document.title, decodeURIComponent(document.querySelector("[rel=icon]").href).match(/>([^<]+)<\/text/)[1]]);
  await ada.setHidden(true);
  const ids = [await agent.propose("One"), await agent.propose("Two")];
  await expect.poll(shown).toEqual(["(2) Voter", "2"]);
  await expect(ada.at("#announcer")).toContainText(`Proposal ${ids[1]} awaits your vote: Two`);
  await ada.setHidden(false);
  await ada.vote(ids[0], "Approve");
  await expect.poll(shown).toEqual(["(1) Voter", "1"]);

  await ada.follow(ada.frame.getByRole("link", { name: "History", exact: true }));
  await agent.call("withdraw_proposal", { proposal_id: ids[1] });
  await expect.poll(shown).toEqual(["History · Voter", "✓"]);
});

test("History and Activity are live too, and keep a search that is being typed", async ({ agent, visit }) => {
  const ada = await visit("ada");
  await ada.follow(ada.frame.getByRole("link", { name: "History", exact: true }));
  await ada.frame.getByRole("searchbox").fill("Half a");
  const id = await agent.propose("Fresh");
  await expect(ada.at(`#entry-${id} .badge`)).toHaveText("voting");
  await expect(ada.frame.getByRole("searchbox")).toHaveValue("Half a");
  await expect(ada.frame.getByRole("searchbox")).toBeFocused();
  await ada.follow(ada.frame.getByRole("link", { name: "Activity", exact: true }));
  await agent.call("withdraw_proposal", { proposal_id: id });
  await expect(ada.at("#events li").first()).toContainText("withdrew #1");
});

test("a notification comes only on request", async ({ host, agent, browser }) => {
  const origin = `http://localhost:${host.server.port}`;
  const context = await browser.newContext({ permissions: ["notifications"] });
  await context.addCookies([{ name: "withvibe_session", value: "ada", url: origin }]);
  const page = await context.newPage();
  await page.addInitScript(() => {
    Object.defineProperty(document, "hidden", { value: true });
    window.notified = [];
    window.Notification = new Proxy(Notification, { construct: (_, [title, { body }]) => (window.notified.push(`${title}: ${body}`), {}) });
  });
  await page.goto(origin + MOUNT);
  await agent.propose("Quiet");
  await expect(page).toHaveTitle("(1) Voter");
  await page.getByRole("button", { name: "Voting as Ada" }).click();
  await page.getByRole("button", { name: "Notify me" }).click();
  await expect(page.locator("#notify")).toHaveText("Stop notifying me");
  await agent.propose("Loud");
  await expect.poll(() => page.evaluate(() => window.notified)).toEqual([expect.stringContaining("will notify you"), "#2 awaits your vote: Loud"]);
  await context.close();
});

test("eight windows share one stream, and the last can still vote", async ({ host, agent, visit }) => {
  const ada = await visit("ada");
  const windows = [];
  while (windows.length < 7) {
    windows.push(await ada.page.context().newPage());
    await windows.at(-1).goto(host.origin + MOUNT);
    await expect(windows.at(-1).locator("#link")).toHaveText("Live");
  }
  expect(host.streams.size).toBe(1);
  await ada.page.close();
  const id = await agent.propose("Seen by all");
  for (const page of windows) await expect(page).toHaveTitle("(1) Voter");
  await windows.at(-1).getByRole("button", { name: "Approve" }).click();
  expect((await agent.wait(id)).decision).toBe("APPROVED");
});

test("what awaits me comes first, and finished cards clear away", async ({ voter, agent, visit }) => {
  await voter.cli("rules --required-approvals 2");
  const [voted, rejected] = [await agent.propose("One"), await agent.propose("Two")];
  const ada = await visit("ada", { prepare: (page) => page.clock.install() });
  await ada.vote(voted, "Approve");
  await ada.page.clock.runFor(2000);
  await ada.vote(rejected, "Reject");
  const waiting = await agent.propose("Three");
  await expect(ada.card(rejected)).toHaveCount(0);
  await ada.at("#link").hover();
  await expect(ada.at(".card .number")).toHaveText([`#${waiting}`, `#${voted}`]);
});

test("an ended card keeps its verdict and tally behind a dozen approvals", async ({ agent, visit }) => {
  const ids = [];
  while (ids.length < 12) ids.push(await agent.propose(`Change ${ids.length}`));
  const [ada, ben] = [await visit("ada"), await visit("ben")];
  await ada.unfold(ids[0]);
  await ada.comment(ids[0]).fill("Hm");
  for (const id of ids.toReversed()) await ben.frame.evaluate((id) => fetch(`ui/proposal/${id}/vote`, { method: "POST", body: "vote=approve" }), id);
  await expect(ada.card(ids[0]).locator(".state")).toHaveText("approved");
  await expect(ada.card(ids[0]).locator(".tally")).toHaveText("1 approval");
});

test("behind a proxy that buffers streams, the panel polls", async ({ host, agent, visit }) => {
  host.buffersStreams = true;
  const ada = await visit("ada");
  await expect(ada.card(await agent.propose("Polled"))).toBeVisible();
  expect(host.relayed).toContain("/ui/version");
});

test("when the server is away the panel says so, and a failed vote keeps its comment", async ({ voter, agent, visit }) => {
  const id = await agent.propose("Upgrade the compiler");
  const ben = await visit("ben");
  ben.expectsRefusals = true;
  await voter.stop();
  await expect(ben.at("#link")).toContainText("not answering");
  await ben.vote(id, "Reject", "After the release");
  await expect(ben.card(id).locator(".outcome.unconfirmed")).toContainText("Not confirmed yet");
  await ben.expectAccessible();

  await voter.start();
  await expect(ben.at("#link")).toHaveText("Live");
  await expect(ben.card(id).locator(".outcome.failed")).toContainText("Your vote failed");
  await expect(ben.comment(id)).toHaveValue("After the release");
  await ben.vote(id, "Reject");
  expect((await agent.wait(id)).text).toMatch(/^REJECTED[^]*After the release/);
});

test("with no resolver, an open panel learns that a proposal is overdue", async ({ voter, agent, visit }) => {
  await voter.stop();
  await voter.start("serve");
  await voter.cli("rules --vote-window-seconds 2");
  const ada = await visit("ada");
  const id = await agent.propose("Nobody rules");
  await expect(ada.card(id)).toContainText("voter resolve --once");
  await expect(ada.button(id, "Approve")).toBeDisabled();
  await voter.cli("resolve --once");
  await expect(ada.at("#decided .badge")).toHaveText("expired");
  await expect(ada.card(id)).toHaveCount(0);
});

test("each script is fetched once, under the revision's address", async ({ host, visit }) => {
  const ada = await visit("ada");
  await ada.open();
  await expect(ada.at("#link")).toHaveText("Live");
  const assets = host.relayed.filter((path) => path.startsWith("/ui/assets/"));
  expect(new Set(assets).size).toBe(assets.length);
  expect(new Set(assets.map((path) => path.split("?")[1]))).toEqual(new Set([expect.stringMatching(/^\w{8}$/)]));
});
