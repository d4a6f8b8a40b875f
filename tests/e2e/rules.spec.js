import { expect, test } from "./support/fixtures.js";

test("rules are saved, explained and recorded, with errors beside the field", async ({ visit }) => {
  const [ada, ben] = [await visit("ada"), await visit("ben")];
  ada.expectsRefusals = true;
  for (const bad of ["0", ""]) {
    await ada.saveRules({ required_approvals: bad });
    await expect(ada.at("#error-required_approvals")).toContainText("This must be");
    await expect(ada.at("#rule-required_approvals")).toBeFocused();
  }
  await ada.expectAccessible();

  await expect(ben.at("#long-window")).toHaveCount(0);
  await ada.saveRules({ required_approvals: 3, vote_window_seconds: 3600 });
  await expect(ada.at("#error-required_approvals")).toBeEmpty();
  await expect(ben.at("#meaning")).toContainText("3 approvals");
  await expect(ben.at("#long-window")).toContainText("30 minutes");
  await expect(ben.at("#activity")).toHaveText(/Ada.*1 → 3/s);
});

test("edits of the rules are a draft until they are saved or discarded", async ({ voter, visit }) => {
  const ada = await visit("ada");
  await ada.at("#edit-rules summary").click();
  await ada.at("#rule-quorum").fill("3");
  await ada.at("#rule-majority_decides").selectOption("false");
  await ada.open();
  await expect(ada.frame.getByText("Not saved yet")).toBeVisible();
  await ada.saveRules({});
  expect(await voter.sql("SELECT quorum, majority_decides FROM settings")).toEqual([{ quorum: 3, majority_decides: false }]);
  await ada.at("#rule-quorum").fill("4");
  await ada.frame.getByRole("button", { name: "Discard" }).click();
  await expect(ada.at("#rule-quorum")).toHaveValue("3");
});

test("a stale form does not undo somebody else's change", async ({ voter, visit }) => {
  const [ada, ben] = [await visit("ada"), await visit("ben")];
  const stored = async () => (await voter.sql("SELECT required_approvals, quorum FROM settings"))[0];
  ada.expectsRefusals = true;
  await ada.stopUpdates();
  await ben.saveRules({ required_approvals: 3 });
  await ada.saveRules({ quorum: 2 });
  expect(await stored()).toEqual({ required_approvals: 3, quorum: 2 });
  await expect(ada.at("#rule-required_approvals")).toHaveValue("3");

  await ben.saveRules({ required_approvals: 4 });
  await ada.saveRules({ required_approvals: 2 });
  await expect(ada.at("#error-required_approvals")).toContainText("4");
  expect((await stored()).required_approvals).toBe(4);
  await ada.page.unrouteAll();
  await expect(ada.at("#meaning")).toContainText("4 approvals");
  await ada.saveRules({});
  expect((await stored()).required_approvals).toBe(2);
});

test("a change of rules can need a vote, which its proposer cannot give", async ({ voter, visit }) => {
  await voter.cli("rules --rule-changes-need-vote true --proposer-may-approve false");
  const [ada, ben] = [await visit("ada"), await visit("ben")];
  await ada.saveRules({});
  await expect(ada.at("#rules-form > .outcome")).toHaveText("Nothing changed.");
  await ada.saveRules({ required_rejections: 5, vote_window_seconds: 3600 });
  await expect(ada.at("#rules-form > .outcome")).toContainText("Put to a vote as #1.");
  await expect(ben.card(1)).toContainText("outlives the agent’s turn");
  await expect(ben.card(1)).toContainText("1 → 5");
  await expect(ada.button(1, "Approve")).toBeDisabled();
  await expect(ada.at("#rule-required_rejections")).toHaveValue("1");
  await ben.vote(1, "Approve");
  await expect(ada.at("#meaning")).toContainText("5 rejections");
});

test("a double click overwrites nobody, and Saved stays only while it is so", async ({ voter, visit }) => {
  const [ada, ben] = [await visit("ada"), await visit("ben")];
  const outcome = ada.at("#rules-form > .outcome");
  ada.expectsRefusals = true;
  await ada.at("#edit-rules summary").click();
  await ada.at("#rule-quorum").fill("2");
  await ben.saveRules({ quorum: 1 });
  await ada.at("#rules-form .primary").dblclick({ delay: 300 });
  await expect(ada.at("#error-quorum")).toContainText("changed to 1");
  expect(await voter.sql("SELECT quorum FROM settings")).toEqual([{ quorum: 1 }]);

  await ada.at("#rules-form .primary").dblclick({ delay: 300 });
  await expect(outcome).toHaveText("Saved.");
  await expect(ben.at("#rule-quorum")).toHaveValue("2");
  await ben.saveRules({ quorum: 0 });
  await expect(outcome).toBeEmpty();
});

test("a save that waits for another sends no half-typed rule, and overrides no refusal", async ({ voter, visit }) => {
  const [ada, ben] = [await visit("ada"), await visit("ben")];
  const saveTwice = async (first, second, meanwhile) => {
    const release = await ada.holdPosts(/\/settings$/);
    for (const quorum of [first, second]) {
      await ada.at("#rule-quorum").fill(quorum);
      await ada.at("#rules-form .primary").click();
    }
    await meanwhile();
    release();
    await expect(ada.at("#rules-form")).not.toHaveAttribute("aria-busy");
    return (await voter.sql("SELECT quorum FROM settings"))[0].quorum;
  };
  ada.expectsRefusals = true;
  await ada.at("#edit-rules summary").click();
  expect(await saveTwice("1", "2", () => {})).toBe(2);
  expect(await saveTwice("3", "4", () => ada.at("#rule-quorum").fill("5"))).toBe(3);
  await expect(ben.at("#rule-quorum")).toHaveValue("3");
  expect(await saveTwice("6", "7", () => ben.saveRules({ quorum: 1 }))).toBe(1);
  await expect(ada.at("#error-quorum")).toContainText("changed to 1");
});

test("every fault shows at once, and a lost reply is none", async ({ visit }) => {
  const ada = await visit("ada");
  ada.expectsRefusals = true;
  await ada.saveRules({ vote_window_seconds: "", required_approvals: 0, quorum: 5000 });
  await expect(ada.at("[aria-invalid]")).toHaveCount(3);
  await ada.loseReply(/\/settings$/);
  await ada.saveRules({ vote_window_seconds: 60, required_approvals: 1, quorum: 1 }, { isLost: true });
  await expect(ada.at("#rules-form > .outcome")).toHaveText("Saved.");
});

test("rules that the team could never vote away need a second word", async ({ voter, visit }) => {
  const [ada] = [await visit("ada"), await visit("ben")];
  ada.expectsRefusals = true;
  await ada.saveRules({ required_approvals: 2, proposer_may_approve: false, rule_changes_need_vote: true });
  await expect(ada.at("#rules-form > .outcome")).toContainText("2 approvals besides its proposer’s, and this board has seen 2 voters");
  await expect(ada.at("#rules-form > .outcome")).toBeInViewport({ ratio: 1 });
  await expect(ada.at("#rules-form .primary")).toBeInViewport({ ratio: 1 });
  expect(await voter.sql("SELECT required_approvals FROM settings")).toEqual([{ required_approvals: 1 }]);
  await ada.expectAccessible();
  await ada.frame.getByLabel("Save them anyway").check();
  await ada.saveRules({});
  await expect(ada.at("#meaning")).toContainText("2 approvals");
});

test("a policy holds an approved card until its reviewer approves", async ({ voter, agent, visit }) => {
  await voter.cli("policy add database --path db/ --reviewer ben");
  const id = await agent.propose("Drop a column", { paths: ["db/orders.sql"] });
  const [ada, ben] = [await visit("ada"), await visit("ben")];
  await ada.vote(id, "Approve");
  await expect(ben.card(id).locator(".tally")).toHaveText("1 approval awaits a policy");
  await expect(ben.card(id).locator(".policies")).toHaveText(/^database awaits 1 approval from ben$/i);
  await ben.vote(id, "Approve");
  await expect(ada.card(id).locator(".state")).toHaveText("approved");
});

test("a card held for the least voting time passes by itself", async ({ voter, agent, visit }) => {
  const ada = await visit("ada");
  await voter.cli("rules --min-vote-seconds 15");
  const id = await agent.propose("Rename the cart");
  await ada.vote(id, "Approve");
  await expect(ada.card(id).locator(".state")).toHaveText(/^Passes in 0:\d\d$/);
  await expect(ada.card(id).locator(".state")).toHaveText("approved");
});
