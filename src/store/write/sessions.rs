//! Coming in by a link, and ending a credential. Each has its event, which is how every server learns of it.

use chrono::TimeDelta;
use sqlx::query;

use super::DueVerdicts;
use crate::domain::{CredentialKind, EventKind, Principal, Refusal, Secret, SecretHash, UserId, ValueError, text};
use crate::store::pool::with_timeout;
use crate::store::{Error, Store, members};

/// The same form within this time is a double click, or a browser that sent it again.
const REPEAT_WINDOW: TimeDelta = TimeDelta::minutes(1);

/// A browser that comes with a link.
pub struct JoinRequest<'a> {
    pub link: SecretHash,
    /// For a link that makes a member.
    pub name: Option<&'a UserId>,
    pub session: &'a Secret,
    pub browser: Option<&'a str>,
    /// The session that it has had until now.
    pub replaces: Option<SecretHash>,
}

impl Store {
    /// Starts the session, and makes the member if the link is for that. The first one also gets an invitation.
    /// A repeat with the same session changes nothing.
    pub async fn join(
        &self,
        JoinRequest { link, name, session, browser, replaces }: JoinRequest<'_>,
    ) -> Result<(), Error> {
        with_timeout(async {
            let mut write = self.begin_after_verdicts(DueVerdicts::All, &Principal::Admin, None).await?;
            let earlier = members::credential(&mut *write.db, &session.hash()).await?;
            if earlier.is_some_and(|it| it.check(write.now).is_ok() && write.now - it.created_at < REPEAT_WINDOW) {
                return Ok(());
            }
            let link = members::credential(&mut *write.db, &link).await?.filter(|link| link.kind.is_link());
            let link = link.ok_or(Refusal::UnknownLink)?;
            link.check(write.now).map_err(|cause| Refusal::DeadLink(link.kind, cause))?;

            let is_first = link.kind == CredentialKind::FirstLink;
            let (member, event) = if let Some(member) = &link.member {
                (member, EventKind::MemberSignedIn {})
            } else {
                let name = name.ok_or(ValueError::Missing.in_field(text::NAME.name))?;
                write.check_name_is_free(name).await?;
                write.enroll(name, is_first).await?;
                (name, EventKind::MemberJoined {})
            };
            let spend = query!(
                "WITH ended AS (DELETE FROM credential WHERE kind = 'session' AND hash = $3)
                 UPDATE credential SET used_at = $2 WHERE hash = $1 AND kind = 'link'",
                &link.hash[..],
                write.now,
                replaces.as_ref().map(|hash| &hash[..])
            );
            spend.execute(&mut *write.db).await?;
            write.issue(session, CredentialKind::Session, Some(member), None, browser).await?;
            write.emit_event(&Principal::Person(member.clone()), None, &event);
            if is_first {
                write.make_link(member, session, None).await?;
            }
            write.commit().await?;
            Ok(())
        })
        .await
    }

    /// Anyone ends their own, and an admin any link. One that has ended already is no fault.
    pub async fn end_credential(&self, principal: &Principal, hash: &SecretHash) -> Result<(), Error> {
        with_timeout(async {
            let mut write = self.begin_as(principal).await?;
            let found = members::credential(&mut *write.db, hash).await?;
            let Some(credential) = found.filter(|it| it.check(write.now).is_ok()) else { return Ok(()) };
            match principal.user() {
                Some(user) if credential.belongs_to(user) => {}
                _ if credential.kind.is_link() => write.membership.check_admin(principal)?,
                _ => return Err(Refusal::NotOwner.into()),
            }
            // A session is only ever revoked by a removal, and that is what its browser would be told.
            let end = query!(
                "WITH deleted AS (DELETE FROM credential WHERE hash = $1 AND kind = 'session')
                 UPDATE credential SET revoked_at = $2 WHERE hash = $1 AND kind <> 'session'",
                &hash[..],
                write.now
            );
            end.execute(&mut *write.db).await?;
            let event = match (credential.kind, credential.member) {
                (CredentialKind::Session, _) => EventKind::MemberSignedOut {},
                (CredentialKind::Token, _) => EventKind::TokenEnded { machine: credential.label },
                (_, Some(member)) => EventKind::LinkEnded { member: member.to_string() },
                (_, None) => EventKind::InvitationEnded {},
            };
            write.emit_event(principal, None, &event);
            write.commit().await?;
            Ok(())
        })
        .await
    }
}
