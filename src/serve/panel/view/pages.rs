//! The history, the feed, the policies, and the page that says what went wrong.

use askama::Template;
use axum::response::Response;
use strum::VariantArray;
use url::form_urlencoded::Serializer;

use super::activity::Activity;
use super::board::ListItem;
use super::text::{Escaped, Message};
use super::{Context, RulesForm};
use crate::domain::words::{grouped, grouped_count};
use crate::domain::{Event, Status};
use crate::serve::Identity;
use crate::serve::panel::assets::REVISION;
use crate::serve::panel::fields::Fields;
use crate::serve::panel::request::PanelRequest;
use crate::serve::problem::Problem;
use crate::store::{Page, Search, SearchResults};

#[derive(Template)]
#[template(path = "history_page.html")]
pub struct HistoryPage<'a> {
    root: &'a str,
    context: Context<'a>,
    search: &'a Search,
    found: &'a SearchResults,
}

impl<'a> HistoryPage<'a> {
    pub fn new(context: Context<'a>, search: &'a Search, found: &'a SearchResults) -> Self {
        Self { root: context.root, context, search, found }
    }

    fn count(&self) -> String {
        let SearchResults { page, skipped, count, is_count_capped, .. } = self.found;
        let all = format!("{}{}", if *is_count_capped { "more than " } else { "" }, grouped_count(*count, "proposal"));
        if page.items.len() == *count {
            return all;
        }
        format!("{} to {} of {all}", grouped(skipped + 1), grouped(skipped + page.items.len()))
    }

    fn pager(&self) -> Pager {
        let mut query = Serializer::new(String::new());
        query.append_pair("q", &self.search.text);
        query.extend_pairs(self.search.proposer.iter().map(|proposer| ("proposer", proposer)));
        query.extend_pairs(self.search.status.map(|status| ("status", status.to_string())));
        query.extend_pairs(self.search.differs.then_some(("status", "differs")));
        Pager::new(query.finish(), &self.found.page)
    }

    fn is_filtered(&self) -> bool {
        let Search { text, proposer, status, differs, .. } = self.search;
        !text.is_empty() || proposer.is_some() || status.is_some() || *differs
    }
}

#[derive(Template)]
#[template(path = "activity_page.html")]
pub struct ActivityPage<'a> {
    root: &'a str,
    context: Context<'a>,
    only_rules: bool,
    found: &'a Page<Event>,
}

impl<'a> ActivityPage<'a> {
    pub fn new(context: Context<'a>, only_rules: bool, found: &'a Page<Event>) -> Self {
        Self { root: context.root, context, only_rules, found }
    }

    fn pager(&self) -> Pager {
        Pager::new(if self.only_rules { "only=rules" } else { "only=" }.to_owned(), self.found)
    }
}

#[derive(Template)]
#[template(path = "policies_page.html")]
pub struct PoliciesPage<'a> {
    pub root: &'a str,
    pub context: Context<'a>,
}

/// The queries of the pages beside this one.
#[derive(Template)]
#[template(path = "pager.html")]
struct Pager {
    newest: String,
    newer: Option<String>,
    older: Option<String>,
}

impl Pager {
    fn new<T>(query: String, page: &Page<T>) -> Self {
        let link = |before| if before == i64::MAX { query.clone() } else { format!("{query}&before={before}") };
        Self { newer: page.newer.map(link), older: page.older.map(link), newest: query }
    }
}

#[derive(Template)]
#[template(path = "problem_page.html")]
pub struct ProblemPage<'a> {
    root: &'a str,
    is_dark: bool,
    problem: Problem,
    was_post: bool,
    typed: Option<&'a str>,
    form: Option<RulesForm<'a>>,
}

impl<'a> ProblemPage<'a> {
    pub fn for_page(request: &'a PanelRequest, problem: &Problem) -> Self {
        let (problem, is_dark) =
            (request.for_reader(problem), matches!(request.app.config.identity, Identity::WithVibe(_)));
        Self { root: &request.root, is_dark, problem, was_post: false, typed: None, form: None }
    }

    pub fn for_post(
        request: &'a PanelRequest,
        problem: &Problem,
        sent: &'a Fields,
        form: Option<RulesForm<'a>>,
    ) -> Self {
        let typed = ["comment", "reason", "name"].into_iter().find_map(|name| sent.get(name));
        Self { was_post: true, typed, form, ..Self::for_page(request, problem) }
    }

    pub fn respond(&self, request: &PanelRequest) -> Response {
        request.refuse(&self.problem, self)
    }
}
