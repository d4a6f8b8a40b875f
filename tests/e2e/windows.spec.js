// One voter in two windows: of one browser, which share their drafts, or of two.

import { expect, test } from "./support/fixtures.js";

const stored = (voter) => voter.sql("SELECT vote, comment FROM vote");

test.beforeEach(({ voter }) => voter.cli("rules --required-approvals 2 --required-rejections 2"));

for (const browsers of ["one browser", "two browsers"]) {
  const both = async (visit) => {
    const one = await visit("ada");
    return [one, browsers === "one browser" ? await one.twin() : await visit("ada")];
  };

  test(`in ${browsers}, a reason is sent once, and no later vote or comment changes it`, async ({ voter, agent, visit }) => {
    const id = await agent.propose("Fix typo");
    const [one, two] = await both(visit);
    await one.comment(id).fill("Keep the API");
    if (browsers === "one browser") await expect(two.comment(id)).toHaveValue("Keep the API");
    await one.vote(id, "Approve");
    await expect(two.card(id).locator(".ballot .text")).toHaveText("Keep the API");
    for (const window of [one, two]) {
      await expect(window.comment(id)).toHaveValue("");
      await expect(window.card(id).locator(".unsent")).toBeEmpty();
    }

    await two.vote(id, "Approve");
    await two.comment(id).fill("And the docs?");
    await two.page.keyboard.press("Control+Enter");
    await expect(one.card(id).locator(".timeline .text")).toHaveText(["Keep the API", "And the docs?"]);
    expect(await stored(voter)).toEqual([{ vote: "approve", comment: "Keep the API" }]);
  });

  test(`in ${browsers}, an edit replaces a reason and a cleared box deletes it`, async ({ voter, agent, visit }) => {
    const id = await agent.propose("Fix typo");
    const [one, two] = await both(visit);
    await one.vote(id, "Approve", "Keep the API");
    const second = await two.edit("Keep the API");
    await second.box.fill("Keep the CLI");
    await second.press("Save");
    await expect(one.at(".ballot .text")).toHaveText("Keep the CLI");
    await expect(second.box).toBeHidden();

    await one.at(".edit:not([open]) > summary").evaluateAll((summaries) => summaries.forEach((summary) => summary.click()));
    await expect(one.frame.getByLabel("Your comment", { exact: true })).toHaveValue("Keep the CLI");
    await one.frame.getByLabel("Your comment", { exact: true }).fill("");
    await one.page.keyboard.press("Control+Enter");
    await expect(two.at(".ballot .text")).toHaveCount(0);
    expect(await stored(voter)).toEqual([{ vote: "approve", comment: null }]);
    await expect.poll(() => one.frame.evaluate(() => localStorage.length)).toBe(0);
  });
}

test("a window that is out of date erases nothing", async ({ agent, visit }) => {
  const id = await agent.propose("Fix typo");
  const [laptop, phone] = [await visit("ada"), await visit("ada")];
  await phone.stopUpdates();
  await laptop.vote(id, "Approve", "Keep the API");
  await phone.vote(id, "Reject", "On second thoughts");
  await expect(laptop.at(".timeline .text")).toHaveText(["Keep the API", "On second thoughts"]);

  const slow = await phone.edit("On second thoughts");
  await slow.box.fill("From the phone");
  const quick = await laptop.edit("On second thoughts");
  await quick.box.fill("From the laptop");
  await quick.press("Save");
  await phone.page.unrouteAll();
  await expect(slow.remark.locator(".text")).toHaveText("From the laptop");
  await slow.press("Save");
  await expect(slow.remark).toContainText("You changed this comment in another window");
  await expect(slow.box).toHaveValue("From the phone");
  await slow.press("Save");
  await expect(quick.remark.locator(".text")).toHaveText("From the phone");
});

test("an edit that the verdict overtook says that it is not sent, and can still be", async ({ agent, visit }) => {
  const id = await agent.propose("Fix typo");
  const [ada, ben] = [await visit("ada"), await visit("ben")];
  await ada.follow(ada.card(id).locator(".number"));
  await ada.vote(id, "Approve", "Fine");
  await (await ada.edit("Fine")).box.fill("Fine, but");
  await ben.vote(id, "Approve");
  await expect(ada.at(".stray")).toContainText("Not sent");
  await ada.page.keyboard.type(" test it");
  await expect(ada.at(".ballot .text")).toHaveText("Fine");
  await ada.page.keyboard.press("Control+Enter");
  await expect(ada.at(".timeline .text")).toHaveText(["Fine", "Fine, but test it"]);
  await expect(ada.at(".stray")).toHaveCount(0);
});

test("an edit of one ballot's reason never lands on the next ballot", async ({ agent, visit }) => {
  const [id, ada] = [await agent.propose("Fix typo"), await visit("ada")];
  await ada.follow(ada.card(id).locator(".number"));
  await ada.vote(id, "Approve", "Old reason");
  await (await ada.edit("Old reason")).box.fill("Old reason, edited");
  await ada.vote(id, "Reject", "New reason");
  await expect(ada.at(".stray textarea")).toHaveValue("Old reason, edited");
  await expect(ada.at(".ballot textarea")).toHaveValue("New reason");
});

test("words on a slow line are sent once, whatever is typed or pressed meanwhile", async ({ voter, agent, visit }) => {
  const [id, ada] = [await agent.propose("Fix typo"), await visit("ada")];
  const release = await ada.holdPosts(/\/comment$/);
  await ada.comment(id).fill("First.");
  await ada.page.keyboard.press("Control+Enter");
  await ada.page.keyboard.type(" Second.");
  await ada.button(id, "Approve").click();
  release();
  await expect(ada.at(".timeline .text")).toHaveText(["First.", "Second."]);
  expect(await stored(voter)).toEqual([{ vote: "approve", comment: "Second." }]);
});

for (const [name, left] of [["Save", "Go on"], ["Delete", null]]) {
  test(`${name}, pressed while an edit is on its way, follows it`, async ({ voter, agent, visit }) => {
    const [id, ada] = [await agent.propose("Fix typo"), await visit("ada")];
    await ada.vote(id, "Approve", "Og");
    const release = await ada.holdPosts(/\/comment\/[^/]+$/);
    const { box, press } = await ada.edit("Og");
    await box.fill("Go");
    await press("Save");
    await box.fill("Go on");
    await press(name);
    release();
    await expect.poll(() => stored(voter)).toEqual([{ vote: "approve", comment: left }]);
  });
}

test("words whose reply was never seen are no draft on the next page", async ({ agent, visit }) => {
  const [id, ada] = [await agent.propose("Fix typo"), await visit("ada")];
  await ada.page.route(/\?check$/, (route) => route.abort());
  await ada.loseReply(/\/vote$/);
  await ada.comment(id).fill("Go");
  await ada.button(id, "Approve").click();
  await expect(ada.card(id)).toContainText("Not confirmed yet");
  await ada.page.goto("about:blank");
  await ada.page.unrouteAll();
  await ada.open();
  await expect(ada.at(".ballot .text")).toHaveText("Go");
  await expect(ada.comment(id)).toHaveValue("");
});
