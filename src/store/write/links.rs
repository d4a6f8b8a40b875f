//! Making the links by which people join and sign in.

use chrono::TimeDelta;
use sqlx::{query, query_scalar};

use super::Write;
use crate::domain::{CredentialKind, EventKind, Principal, SESSION_LIFETIME, Secret, UserId};
use crate::store::pool::with_timeout;
use crate::store::{Error, Store};

/// The same post within this time is a double click.
const REPEAT_WINDOW: TimeDelta = TimeDelta::seconds(2);

/// A link to print.
pub struct NewLink {
    pub kind: CredentialKind,
    pub member: Option<UserId>,
    pub secret: Secret,
    /// The last one that was given.
    pub panel_url: Option<String>,
}

impl NewLink {
    /// `local_panel` stands in until the board is told where people open it.
    pub fn address(&self, local_panel: &str) -> String {
        format!("{}/join/{}", self.panel_url.as_deref().unwrap_or(local_panel), self.secret.expose())
    }
}

impl Store {
    /// `None` once the board has had a member. It has no event, as no server needs to hear of it.
    pub async fn first_link(&self) -> Result<Option<NewLink>, Error> {
        with_timeout(async {
            let mut write = self.begin().await?;
            if write.has_had_members().await? {
                return Ok(None);
            }
            let link = write.print_link(CredentialKind::FirstLink, None, None).await?;
            write.db.commit().await?;
            Ok(Some(link))
        })
        .await
    }

    /// From the command line: a member's sign-in link, or else an invitation, or a first link if that is still to come.
    pub async fn print_link(&self, member: Option<&UserId>, panel_url: Option<&str>) -> Result<NewLink, Error> {
        with_timeout(async {
            let mut write = self.begin().await?;
            let (kind, member) = match member {
                Some(member) => (CredentialKind::Link, Some(write.member(member).await?)),
                None if write.has_had_members().await? => (CredentialKind::Invitation, None),
                None => (CredentialKind::FirstLink, None),
            };
            write.emit_event(&Principal::Admin, None, &made_for(member.as_ref()));
            let link = write.print_link(kind, member, panel_url).await?;
            write.commit().await?;
            Ok(link)
        })
        .await
    }

    /// From the panel: a member's sign-in link, or else an invitation. The maker's `session` can show it.
    pub async fn make_link(&self, maker: &UserId, session: &Secret, member: Option<&UserId>) -> Result<(), Error> {
        with_timeout(async {
            let person = Principal::Person(maker.clone());
            let mut write = self.begin_as(&person).await?;
            if member != Some(maker) {
                write.membership.check_admin(&person)?;
            }
            let member = match member {
                Some(member) => Some(write.member(member).await?),
                None => None,
            };
            let recent = query!(
                "SELECT hash, created_at FROM credential WHERE made_by = $1 AND member IS NOT DISTINCT FROM $2
                    AND created_at > $3 AND used_at IS NULL AND revoked_at IS NULL",
                maker.key(),
                member.as_ref().map(UserId::key),
                write.now - REPEAT_WINDOW
            );
            let recent = recent.fetch_all(&mut *write.db).await?;
            if !recent.iter().any(|link| session.link_made_at(link.created_at).hash() == *link.hash) {
                write.make_link(maker, session, member.as_ref()).await?;
                write.commit().await?;
            }
            Ok(())
        })
        .await
    }
}

impl Write<'_> {
    pub(super) async fn make_link(
        &mut self,
        maker: &UserId,
        session: &Secret,
        member: Option<&UserId>,
    ) -> sqlx::Result<()> {
        let kind = if member.is_some() { CredentialKind::Link } else { CredentialKind::Invitation };
        self.emit_event(&Principal::Person(maker.clone()), None, &made_for(member));
        self.issue(&session.link_made_at(self.now), kind, member, Some(maker), None).await
    }

    pub(super) async fn print_link(
        &mut self,
        kind: CredentialKind,
        member: Option<UserId>,
        panel_url: Option<&str>,
    ) -> sqlx::Result<NewLink> {
        let kept =
            query_scalar!("UPDATE settings SET panel_url = coalesce($1, panel_url) RETURNING panel_url", panel_url);
        let panel_url = kept.fetch_one(&mut *self.db).await?;
        let secret = Secret::new(kind, rand::random());
        self.issue(&secret, kind, member.as_ref(), None, None).await?;
        Ok(NewLink { kind, member, secret, panel_url })
    }

    /// Also forgets what has long been of no use, since every server holds these in memory. A token that has
    /// ended stays, or it would work again where it is also the server's.
    pub(super) async fn issue(
        &mut self,
        secret: &Secret,
        kind: CredentialKind,
        member: Option<&UserId>,
        made_by: Option<&UserId>,
        label: Option<&str>,
    ) -> sqlx::Result<()> {
        let insert = query!(
            "WITH forgotten AS (
                DELETE FROM credential WHERE kind <> 'token' AND created_at < $7)
             INSERT INTO credential (hash, kind, member, made_by, label, created_at) VALUES ($1, $2, $3, $4, $5, $6)",
            &secret.hash()[..],
            <&str>::from(kind),
            member.map(UserId::key),
            made_by.map(UserId::key),
            label,
            self.now,
            self.now - SESSION_LIFETIME
        );
        insert.execute(&mut *self.db).await.map(drop)
    }
}

fn made_for(member: Option<&UserId>) -> EventKind {
    member.map_or(EventKind::InvitationMade {}, |member| EventKind::MemberInvited { member: member.to_string() })
}
