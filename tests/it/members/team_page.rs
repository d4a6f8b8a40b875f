//! The Team page.

use serde_json::json;

use crate::support::*;

async fn ids(browser: &Browser, section: &str) -> Vec<String> {
    browser.get("/ui/team").await.attributes(&format!("{section} [name=credential]"), "value")
}

async fn end(browser: &Browser, id: &str) -> Reply {
    browser.post("/ui/team/end", &format!("credential={id}")).await
}

#[tokio::test]
async fn each_ends_their_own_browsers_and_tokens_and_nobody_elses() {
    let board = Board::for_members().await;
    let ((admin, _), bo) = (board.founded_by("ada").await, board.member("bo").await);
    bo.browser.post("/ui/team/link", "").await;
    let phone = board.join(&bo.browser.get("/ui/team").await.links("#browsers")[0], "").await;
    assert_eq!(phone.get("/ui").await.shown("#me bdi"), "bo");

    let ([browser], [token]) = (&ids(&bo.browser, "#browsers").await[..], &ids(&bo.browser, "#tokens").await[..])
    else {
        panic!("bo has one other browser, and one token");
    };
    for id in [browser, token] {
        assert_lacks(&admin.get("/ui/team").await.text, id);
        end(&admin, id).await.refused(403, "only your own");
        assert_eq!(end(&bo.browser, id).await.status, 303);
    }
    phone.get("/ui").await.refused(401, "not signed in");
    bo.agent.call("status", json!({})).await.refused("replaced or ended");
    bo.browser.get("/ui").await.ok();
}

#[tokio::test]
async fn only_admins_invite_and_remove_and_the_feed_names_them() {
    let board = Board::for_members().await;
    let (ada, invitation) = board.founded_by("Ada").await;
    let (bo, cy) = (board.join(&invitation, "Bo").await, board.join(&invitation, "%3Cb%3ECy").await);
    let open = ids(&ada, "#invitations").await.remove(0);
    assert_lacks(&bo.get("/ui/team").await.text, "/ui/join/");
    for (route, form) in
        [("invite", ""), ("link", "member=ada"), ("remove", "member=ada"), ("end", &format!("credential={open}"))]
    {
        bo.post(&format!("/ui/team/{route}"), form).await.refused(403, "Only an admin");
    }
    ada.post("/ui/team/remove", "member=ada").await.refused(409, "only admin");

    end(&ada, &open).await;
    board.stranger().post(&invitation, "name=Di").await.refused(410, "was ended");
    ada.post("/ui/team/link", "member=+BO+").await;
    let link = ada.get("/ui/team").await.links("#members").remove(0);
    assert_eq!(board.join(&link, "").await.get("/ui").await.shown("#me bdi"), "Bo");

    assert_has(&board.cli("member admin bo").await, "Bo is an admin");
    bo.post("/ui/team/remove", "member=%3Cb%3Ecy").await;
    cy.get("/ui").await.refused(401, "You were removed");
    bo.post("/ui/team/invite", "").await;
    let bos = bo.get("/ui/team").await.links("#invitations").remove(0);
    board.cli("member admin bo --revoke").await;
    board.stranger().post(&bos, "name=Di").await.refused(410, "was ended");

    let feed = ada.get("/ui/activity").await.shown("main");
    for sentence in [
        "Ada joined",
        "Ada made an invitation",
        "Ada ended an invitation",
        "Ada made a sign-in link: Bo",
        "An admin named an admin: Bo",
        "Bo removed a member: <b>Cy",
    ] {
        assert_has(&feed, sentence);
    }
}

#[tokio::test]
async fn signing_out_asks_first_and_says_what_it_would_take_to_come_back() {
    let board = Board::for_members().await;
    let (ada, invitation) = board.founded_by("ada").await;
    let bo = board.join(&invitation, "bo").await;
    assert_eq!(bo.get("/ui").await.all("form[action$=sign-out]").len(), 0);
    assert_has(&bo.get("/ui/sign-out").await.shown("#sign-out"), "only an admin");
    assert_has(&ada.get("/ui/sign-out").await.shown("#sign-out"), "voter member invite");
    bo.post("/ui/team/link", "").await;
    assert_has(&bo.get("/ui/sign-out").await.shown("#sign-out"), "your unused sign-in link");
}
