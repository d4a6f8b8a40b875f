import { expect, test } from "./support/fixtures.js";

const DIFF = `--- a/src/login.ts
+++ b/src/login.ts
@@ -12,3 +12,4 @@
 router.post("/login",
-  checkPassword,
+  limit({ perMinute: 5 }),
+  checkPassword,`;

const right = (locator) => locator.evaluate((element) => Math.round(element.getBoundingClientRect().right));

for (const width of [320, 400, 1100]) {
  test(`a busy board at ${width} px is accessible and fits, light and dark`, async ({ voter, agent, visit }, info) => {
    test.slow();
    const viewport = { width, height: 1500 };
    const [ben, chen] = [await visit("ben"), await visit("chen")];
    const applied = await agent.propose("Show order totals with tax");
    await ben.vote(applied, "Approve");
    await agent.call("record_change", { proposal_id: applied, summary: "Totals now include tax.", commit_sha: "4f2a9c1" });
    await ben.vote(await agent.propose("Remove the audit log"), "Reject", "We need it for billing.");
    await ben.vote(await agent.propose("Upgrade the date library"), "Approve");
    await voter.cli("rules --required-approvals 3 --required-rejections 2");
    const id = await agent.propose("Limit sign-in attempts to five a minute", { details: DIFF, paths: ["src/login.ts"] });
    const other = await agent.propose("Move the product images to a CDN.\nThe old addresses will redirect.");
    await ben.vote(id, "Approve", "Count by account, not by address.");
    await chen.vote(other, "Reject", "请先测试旧链接。");
    const ada = await visit("ada", { viewport });
    await ada.vote(id, "Approve");
    await ada.card(id).getByText("Details").click();
    await expect(ada.card(id)).toContainText("2 of 3 approvals");
    await expect(ada.at(".card")).toHaveCount(2);

    const marks = await ada.card(other).locator(".approve[name], .reject[name]").evaluateAll((buttons) =>
      buttons.map((button) => getComputedStyle(button, "::before").content));
    expect(new Set(marks).size).toBe(2);

    expect(await right(ada.button(id, "Comment"))).toBe(await right(ada.card(id).locator(".body")));
    // This browser's scrollbars take no room, so any gap would be the host showing through.
    expect(await right(ada.at("body"))).toBe(width);

    const inspect = (name) => ada.inspect(info.outputPath(`${name}-${width}`));
    await inspect("board");
    await ada.at("#edit-rules summary").click();
    await inspect("rules");
    await ada.follow(ada.frame.getByRole("link", { name: "History", exact: true }));
    await inspect("history");
    await ada.follow(ada.at(`#entry-${applied} a`));
    await inspect("proposal");
    await ada.follow(ada.frame.getByRole("link", { name: "Activity", exact: true }));
    await inspect("activity");
  });

  test(`a card that awaits a reviewer at ${width} px is accessible and fits, light and dark`, async ({ voter, agent, visit }, info) => {
    test.slow();
    await voter.cli("policy add database --path db/ *.sql --reviewer ben --reviewer chen");
    await voter.cli("policy add sign-in --path src/auth/ --approvals 1");
    await voter.cli("rules --min-vote-seconds 240 --vote-window-seconds 900");
    const details = "Move the check out of pkg/__init__.py, **first**:\n-    check_auth(user)\n+    pass";
    const id = await agent.propose("Keep sessions in the database", { details, paths: ["db/sessions.sql", "src/auth/"] });
    const ada = await visit("ada", { viewport: { width, height: 1200 } });
    await ada.vote(id, "Approve");
    await expect(ada.card(id).locator(".policies li")).toHaveText([/^database awaits 1 approval from ben or chen$/i, "sign-in is met"]);
    await expect(ada.card(id)).toContainText("It cannot pass before it has been open for 4 minutes");

    const inspect = (name) => ada.inspect(info.outputPath(`${name}-${width}`));
    await inspect("board");
    await ada.follow(ada.card(id).locator(".number"));
    await ada.card(id).getByText("As written").click();
    expect(await ada.at(".written pre").last().innerText()).toBe(details);
    await inspect("proposal");
  });
}

test("the page of many policies is accessible and fits, light and dark", async ({ voter, visit }, info) => {
  await voter.cli("policy add database --path db/ *.sql --reviewer ben --reviewer chen");
  for (const area of ["auth", "billing", "mail", "search", "uploads"]) {
    await voter.cli(`policy add ${area} --path services/${area}/ --approvals 2`);
  }
  const ada = await visit("ada", { viewport: { width: 320, height: 900 } });
  const link = ada.frame.getByRole("link", { name: "See who decides which files" });
  await expect(link).toBeVisible();
  await ada.inspect(info.outputPath("board"));
  await ada.follow(link);
  await expect(ada.at(".policies li")).toHaveCount(6);
  await ada.inspect(info.outputPath("policies"));
});

test("ten open proposals fit one desktop screen, whether they came before the page or after", async ({ agent, visit }, info) => {
  const ada = await visit("ada", { viewport: { width: 1280, height: 720 } });
  for (let count = 0; count < 10; count++) await agent.propose(`Change **part** ${count}, ${"and more ".repeat(count * 3)}\nWith a reason.`, { details: DIFF });
  await expect(ada.at(".card").nth(9)).toBeInViewport({ ratio: 1 });
  await ada.open();
  await expect(ada.at(".card").nth(9)).toBeInViewport({ ratio: 1 });
  await expect(ada.at(".card .prompt").first()).toHaveText("Change part 0,");
  await expect(ada.at(".side time").first()).toHaveText("just now");
  await ada.inspect(info.outputPath("ten"));
  await ada.vote(7, "Approve");
  expect((await agent.wait(7)).decision).toBe("APPROVED");
});

test("large type keeps the buttons inside their card", async ({ agent, visit }, info) => {
  const id = await agent.propose("Ship it");
  const ada = await visit("ada", { viewport: { width: 320, height: 900 } });
  await ada.at("html").evaluate((root) => root.style.setProperty("font-size", "125%"));
  await ada.page.screenshot({ path: info.outputPath("large.png") });
  const edge = await right(ada.card(id).locator(".body"));
  for (const name of ["Approve", "Reject", "Abstain", "Comment"]) {
    expect(await right(ada.button(id, name))).toBeLessThanOrEqual(edge);
  }
});

test("text stays text, and nothing in it is hidden", async ({ agent, visit }, info) => {
  const plain = `<img src=x onerror="alert(1)"> &amp;\n中文 👩‍👩‍👧 שלום مرحبا\nhttps://example.com/${"long".repeat(80)}`;
  const id = await agent.propose(plain, { details: plain, paths: ["deep/".repeat(40)] });
  const hidden = await agent.propose("Rename \u202Egpj.exe\u{E0072}\u{E006D}");
  const ada = await visit("ada", { viewport: { width: 320, height: 1500 } });
  await ada.vote(id, "Abstain", plain);
  await ada.card(id).getByText("Details").click();
  for (const part of [".prompt, .description", ".details", ".ballot .text"]) {
    expect((await ada.card(id).locator(part).allInnerTexts()).map((text) => text.trimEnd()).join("\n")).toBe(plain);
  }
  await expect(ada.at("img")).toHaveCount(0);
  await expect(ada.card(hidden).locator(".unseen")).toContainText(["202E"]);
  expect(await ada.at("body").textContent()).not.toMatch(/[\u202E\u{E0000}-\u{E007F}]/u);
  await ada.page.screenshot({ path: info.outputPath("text.png") });
  await ada.expectAccessible();
});

test("a vote takes only the keyboard", async ({ agent, visit }) => {
  const id = await agent.propose("Ship it");
  const ben = await visit("ben");
  const [page, comment] = [ben.page, ben.comment(id)];
  for (let presses = 0; presses < 20 && !(await comment.evaluate((box) => box.matches(":focus"))); presses++) {
    await page.keyboard.press("Tab");
  }
  await page.keyboard.type("Not yet");
  for (const key of ["Tab", "Tab", "Enter"]) await page.keyboard.press(key);
  expect((await agent.wait(id)).text).toMatch(/^REJECTED[^]*Not yet/);
  await expect(ben.at(".card .state")).toHaveText("rejected");
  await expect(ben.button(id, "Reject")).toBeFocused();
});

test("the panel works with scripts off", async ({ agent, visit }) => {
  const id = await agent.propose("Ship it");
  const ben = await visit("ben", { javaScriptEnabled: false });
  ben.expectsRefusals = true;
  await expect(ben.card(id).locator(".left")).toContainText("left");
  await ben.vote(id, "Approve", "Go ahead");
  await expect(ben.at("#approved")).toContainText("Ship it");
  expect((await agent.wait(id)).text).toContain("Go ahead");

  await ben.saveRules({ quorum: 5000 });
  await expect(ben.at("#error-quorum")).toContainText("1,000");
  await ben.at("#rule-quorum").fill("2");
  await ben.follow(ben.at("#rules-form .primary"));
  await expect(ben.at("#activity")).toContainText("0 → 2");
});
