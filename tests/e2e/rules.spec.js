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

test("a stale form does not undo somebody else's change", async ({ voter, visit }) => {
  const [ada, ben] = [await visit("ada"), await visit("ben")];
  const stored = async () => (await voter.sql("SELECT required_approvals, quorum FROM settings"))[0];
  ada.expectsRefusals = true;
  await ada.setHidden(true);
  await ben.saveRules({ required_approvals: 3 });
  await ada.saveRules({ quorum: 2 });
  expect(await stored()).toEqual({ required_approvals: 3, quorum: 2 });
  await expect(ada.at("#rule-required_approvals")).toHaveValue("3");

  await ben.saveRules({ required_approvals: 4 });
  await ada.saveRules({ required_approvals: 2 });
  await expect(ada.at("#error-required_approvals")).toContainText("4");
  expect((await stored()).required_approvals).toBe(4);
  await ada.saveRules({});
  expect((await stored()).required_approvals).toBe(2);
});

test("a change of rules can need a vote, which its proposer cannot give", async ({ voter, visit }) => {
  await voter.cli("rules --rule-changes-need-vote true --proposer-may-approve false");
  const [ada, ben] = [await visit("ada"), await visit("ben")];
  await ada.saveRules({});
  await expect(ada.at("#rules-form > .outcome")).toHaveText("Nothing changed.");
  await ada.saveRules({ required_rejections: 5, vote_window_seconds: 3600 });
  await expect(ben.card(1)).toContainText("outlives the agent’s turn");
  await expect(ben.card(1)).toContainText("1 → 5");
  await expect(ada.button(1, "Approve")).toBeDisabled();
  await expect(ada.at("#rule-required_rejections")).toHaveValue("1");
  await ben.vote(1, "Approve");
  await expect(ada.at("#meaning")).toContainText("5 rejections");
});
