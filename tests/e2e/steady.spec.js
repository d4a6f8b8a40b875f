import { expect, test } from "./support/fixtures.js";

const ballots = (voter) => voter.sql("SELECT proposal_id::int AS id, voter FROM vote ORDER BY 1, 2");

test("an update keeps focus, typing, a selection, open details and the scroll position", async ({ voter, agent, visit }) => {
  await voter.cli("rules --required-approvals 3");
  const ids = [];
  for (const name of "ABCDEF") ids.push(await agent.propose(`Change ${name}`, { details: `Plan ${name}` }));
  const id = ids[3];
  const [ada, ben] = [await visit("ada"), await visit("ben")];
  await ada.at("#edit-rules summary").click();
  await ada.at("#rule-quorum").fill("7");
  for (const each of ids) await ada.unfold(each);
  await ada.card(id).getByText("Details").click();
  await ada.comment(id).fill("Half a thou");
  await ada.page.keyboard.press("Shift+ArrowLeft");
  const { y } = await ada.card(id).boundingBox();

  await ben.vote(ids[0], "Approve", "One\nTwo\nThree");
  await ben.vote(id, "Approve");
  await ben.vote(ids[1], "Reject");
  await voter.cli("rules --required-rejections 4");
  await expect(ada.at("#rule-required_rejections")).toHaveValue("4");

  await expect(ada.comment(id)).toBeFocused();
  await ada.page.keyboard.type("ught");
  await expect(ada.comment(id)).toHaveValue("Half a thought");
  await expect(ada.at("#rule-quorum")).toHaveValue("7");
  await expect(ada.card(id).getByText("Plan D")).toBeVisible();
  expect(Math.abs((await ada.card(id).boundingBox()).y - y)).toBeLessThan(1);

  await ada.card(id).locator(".prompt").selectText();
  await ben.vote(id, "Abstain");
  await expect(ada.card(id)).toContainText("Ben abstained");
  expect(await ada.frame.evaluate(() => String(getSelection()).trim())).toBe("Change D");
});

test("a click meant for one proposal never lands on another", async ({ voter, agent, visit }) => {
  const typo = await agent.propose("Fix typo");
  await agent.propose("Delete all staging data");
  const [ada, ben] = [await visit("ada", { prepare: (page) => page.clock.install() }), await visit("ben")];
  const { point, target } = await ada.aimAt(ada.button(typo, "Approve"));

  await ben.vote(typo, "Approve");
  await expect(ada.card(typo).locator(".state")).toHaveText("approved");
  await expect(ada.card(await agent.propose("Drop the backups"))).toBeVisible();
  await ada.page.clock.runFor(20_000);
  expect(await target()).toBe(`Approve #${typo}`);
  await ada.page.mouse.click(...point);

  await ada.at("#link").click();
  await expect(ada.card(typo)).toHaveCount(0);
  expect(await ballots(voter)).toEqual([{ id: typo, voter: "ben" }]);
});

test("a card above may grow without moving the button under the pointer", async ({ voter, agent, visit }) => {
  await voter.cli("rules --required-approvals 2");
  const [first, second] = [await agent.propose("First"), await agent.propose("Second")];
  const [ada, ben] = [await visit("ada"), await visit("ben")];
  const [upper, lower] = (await ada.at(".card").first().getAttribute("data-proposal")) === String(first) ? [first, second] : [second, first];
  const { target } = await ada.aimAt(ada.button(lower, "Reject"));
  await ben.vote(upper, "Approve", "A long comment\n".repeat(12));
  await expect(ada.card(upper)).toContainText("A long comment");
  expect(await target()).toBe(`Reject #${lower}`);
  await (await ben.edit("A long comment")).press("Delete");
  await expect(ada.card(upper)).not.toContainText("A long comment");
  expect(await target()).toBe(`Reject #${lower}`);
});

test.describe("on a phone", () => {
  const phone = { hasTouch: true, isMobile: true, viewport: { width: 400, height: 800 } };

  test("no button moves when a card arrives or leaves", async ({ agent, visit }) => {
    const ids = [await agent.propose("Fix typo"), await agent.propose("Delete all staging data")];
    const ada = await visit("ada", { ...phone, prepare: (page) => page.clock.install() });
    const places = () => Promise.all(ids.map(async (id) => (await ada.button(id, "Approve").boundingBox()).y));
    const before = await places();
    await expect(ada.card(await agent.propose("Drop the backups"))).toHaveCount(1);
    await agent.call("withdraw_proposal", { proposal_id: ids[0] });
    await expect(ada.card(ids[0])).toContainText("Dismiss");
    await ada.page.clock.runFor(20_000);
    expect(await places()).toEqual(before.map((y) => expect.closeTo(y, 0)));
  });

  test("a finger that lands just after the list moved casts no vote", async ({ voter, agent, visit }) => {
    const [upper, lower] = [await agent.propose("Fix typo"), await agent.propose("Delete all staging data")];
    const ada = await visit("ada", { ...phone, prepare: (page) => page.clock.install() });
    const { x, y } = await ada.button(upper, "Approve").boundingBox();
    await agent.call("withdraw_proposal", { proposal_id: upper });
    await expect(ada.card(upper)).toContainText("Dismiss");
    await ada.page.clock.pauseAt(await ada.frame.evaluate(() => Date.now() + 5000));
    await ada.button(upper, "Dismiss").tap();

    await ada.page.touchscreen.tap(x + 20, y + 10);
    await expect(ada.card(lower)).toContainText("The list has just moved");
    expect(await ballots(voter)).toEqual([]);
  });
});

test("a comment outlives the vote that ended while it was typed", async ({ agent, visit }) => {
  const id = await agent.propose("Fix typo");
  const [ada, ben] = [await visit("ada", { prepare: (page) => page.clock.install() }), await visit("ben")];
  await ada.comment(id).fill("Wait, what about");
  await ben.vote(id, "Approve");
  await expect(ada.card(id).locator(".state")).toHaveText("approved");
  await ada.page.clock.runFor(20_000);
  await expect(ada.comment(id)).toHaveValue("Wait, what about");
  await ada.button(id, "Discard unsent words").click();
  await expect(ada.card(id)).toHaveCount(0);
});

test("focus follows an entry to its new list, and stays in a comment at the deadline", async ({ voter, agent, visit }) => {
  await voter.stop();
  await voter.start("serve");
  const applied = await agent.propose("Fix typo");
  const ada = await visit("ada");
  await ada.vote(applied, "Approve");
  await ada.at("#approved a").focus();
  await agent.call("record_change", { proposal_id: applied, summary: "Fixed." });
  await expect(ada.at(`#decided #entry-${applied} a`)).toBeFocused();

  await voter.cli("rules --vote-window-seconds 4");
  const id = await agent.propose("Nobody rules");
  await ada.comment(id).fill("Wait");
  await expect(ada.card(id)).toContainText("voter resolve --once");
  await expect(ada.comment(id)).toBeFocused();
});
