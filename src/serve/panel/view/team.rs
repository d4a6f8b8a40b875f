//! The Team page.

use askama::Template;

use super::Context;
use super::context::Avatar;
use super::text::{Escaped, Timestamp};
use crate::domain::{Credential, CredentialKind, Secret, UserId};
use crate::serve::origin;
use crate::serve::panel::assets::REVISION;

#[derive(Template)]
#[template(path = "team_page.html")]
pub struct TeamPage<'a> {
    pub root: &'a str,
    pub context: Context<'a>,
    pub me: &'a UserId,
    pub session: &'a Secret,
}

/// An invitation or a sign-in link that would still work.
#[derive(Template)]
#[template(path = "team_link.html")]
struct OpenLink<'a> {
    context: Context<'a>,
    link: &'a Credential,
    /// Only the browser that made it has this.
    secret: Option<Secret>,
}

impl<'a> TeamPage<'a> {
    fn is_admin(&self) -> bool {
        self.context.board.roster.is_admin(self.me)
    }

    fn is_me(&self, member: &UserId) -> bool {
        member == self.me
    }

    fn has_admin(&self) -> bool {
        self.context.board.roster.members.iter().any(|member| member.is_admin)
    }

    fn mine(&self, kind: CredentialKind) -> Vec<&'a Credential> {
        self.context.board.roster.held_by(self.me, kind, self.context.now)
    }

    fn invitations(&self) -> Vec<OpenLink<'a>> {
        self.open(self.context.board.roster.valid(CredentialKind::Invitation, self.context.now))
    }

    fn links_for(&self, member: &UserId) -> Vec<OpenLink<'a>> {
        self.open(self.context.board.roster.held_by(member, CredentialKind::Link, self.context.now))
    }

    fn open(&self, links: Vec<&'a Credential>) -> Vec<OpenLink<'a>> {
        links
            .into_iter()
            .map(|link| OpenLink { context: self.context, link, secret: link.secret_for(self.session) })
            .collect()
    }
}
