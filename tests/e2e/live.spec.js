import { expect, test } from "./support/fixtures.js";

test("an idle panel asks for nothing, and renews a stream that ends", async ({ host, agent, visit }) => {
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

test("a hidden tab gives up its stream, and catches up on return", async ({ host, agent, visit }) => {
  const ada = await visit("ada");
  expect(host.streams.size).toBe(1);
  await ada.setHidden(true);
  await expect.poll(() => host.streams.size).toBe(0);
  const id = await agent.propose("While away");
  await expect(ada.card(id)).toHaveCount(0);
  await ada.setHidden(false);
  await expect(ada.card(id)).toBeVisible();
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
  await expect(ben.card(id).locator(".outcome.failed")).toContainText("Your vote failed");
  await ben.expectAccessible();

  await voter.start();
  await expect(ben.at("#link")).toHaveText("Live");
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
