//! Walks the source beside the parser, so that nothing which that passes over goes unaccounted for.

use std::fmt::{self, Write};
use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, LinkType, Options, Parser, Tag};

use super::inline;
use crate::serve::panel::view::diff::RenderBudget;
use crate::serve::panel::view::diff::embedded::{self, Chunk};
use crate::serve::panel::view::text::Prose;

/// Deeper nesting would indent text out of the panel.
const MAX_DEPTH: usize = 10;
/// How many times its own size a text may become by repeating itself. Past that it stays as written.
const MAX_GROWTH: usize = 2;
/// A backslash before anything else is more likely part of a path or a pattern.
const ESCAPED: [char; 10] = ['*', '_', '`', '[', ']', '<', '>', '#', '|', '~'];

pub struct Writer<'a> {
    pub html: String,
    budget: RenderBudget,
    is_title: bool,
    source: &'a str,
    /// The runs of lines in which one starts with `+`, so that their dashes may be removals.
    diff_like_runs: Vec<Range<usize>>,
    /// How much of the source is accounted for.
    done: usize,
    /// Held back until it is whole, since the parser may cut an address into pieces.
    text: String,
    open: Vec<Element>,
    /// Of links' addresses and titles. A reference repeats a long one at the cost of three characters.
    address_bytes_left: usize,
}

#[derive(Default)]
struct Element {
    /// Empty if it got no tag.
    name: &'static str,
    end_action: EndAction,
    /// Of a list: the number of its last item, as written.
    last_number: Option<u64>,
}

/// What becomes of the source at an element's end.
#[derive(Default)]
enum EndAction {
    #[default]
    Escaped,
    /// So many marks are left out.
    Marks(usize),
    /// This address and title stand for it, unless the link's text has said as much.
    Link(Option<(String, String)>),
}

impl<'a> Writer<'a> {
    pub fn new(budget: RenderBudget, is_title: bool) -> Self {
        let (html, text, open, diff_like_runs) = Default::default();
        Self { html, budget, is_title, source: "", diff_like_runs, done: 0, text, open, address_bytes_left: 0 }
    }

    pub fn diff(&mut self, diff: &str) -> fmt::Result {
        embedded::write(&mut self.html, diff, &mut self.budget)
    }

    pub fn markdown(&mut self, source: &'a str) -> fmt::Result {
        (self.source, self.done) = (source, 0);
        self.diff_like_runs = diff_like_runs(source);
        self.address_bytes_left = MAX_GROWTH * source.len();
        let mut options = Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS | Options::ENABLE_GFM;
        options.set(Options::ENABLE_TABLES, max_table_cells(source) <= MAX_GROWTH * source.len());
        let mut events = Parser::new_ext(source, options).into_offset_iter();
        while let Some((event, range)) = events.next() {
            if matches!(event, Event::End(_)) {
                self.end(range.end)?;
                continue;
            }
            self.skip_to(range.start)?;
            match event {
                Event::Start(tag @ (Tag::CodeBlock(_) | Tag::HtmlBlock)) if !self.is_title => {
                    let lines = events.by_ref().map_while(|(event, _)| match event {
                        Event::Text(text) | Event::Html(text) => Some(text.into_string()),
                        _ => None,
                    });
                    let is_fenced = matches!(tag, Tag::CodeBlock(CodeBlockKind::Fenced(_)));
                    let fence = source[range.clone()].lines().next().filter(|_| is_fenced).unwrap_or_default();
                    let info = fence.trim_start_matches(if fence.starts_with('~') { '~' } else { '`' });
                    self.block(info.trim(), &lines.collect::<String>())?;
                    self.done = range.end;
                }
                Event::Start(tag) => self.start(&tag, range)?,
                leaf => self.leaf(&leaf, range)?,
            }
        }
        self.skip_to(source.len())?;
        self.write("")
    }

    /// Markup, after the text that is held back.
    fn write(&mut self, markup: &str) -> fmt::Result {
        let text = std::mem::take(&mut self.text);
        if self.is_title || self.is_in("a") {
            write!(self.html, "{}", Prose(text))?;
        } else if !text.is_empty() {
            inline::write_with_links(&mut self.html, &text)?;
        }
        self.html.write_str(markup)
    }

    fn is_in(&self, name: &str) -> bool {
        self.open.iter().take(MAX_DEPTH).any(|element| element.name == name)
    }

    fn parent(&self) -> Option<&'static str> {
        self.open.last().map(|element| element.name)
    }

    fn leaf(&mut self, event: &Event, range: Range<usize>) -> fmt::Result {
        self.done = self.done.max(range.end);
        // From the source, so that an entity reads as the agent reads it.
        let written = &self.source[range];
        match event {
            Event::Code(code) if matches!(self.parent(), Some("td" | "th")) => {
                self.write(&format!("<code>{}</code>", Prose(code)))
            }
            Event::Code(_) => self.write(&format!("<code>{}</code>", Prose(written.trim_matches('`')))),
            Event::HardBreak if written.starts_with('\\') => self.write("\\<br>"),
            // A line with nothing to see gets no break, or many such could push the rest out of sight.
            Event::SoftBreak | Event::HardBreak if self.text.is_empty() && self.html.ends_with("<br>") => Ok(()),
            Event::SoftBreak | Event::HardBreak => self.write("<br>"),
            Event::Rule if !self.is_title => self.write("<hr>"),
            Event::TaskListMarker(is_done) => {
                let (class, label) = if *is_done { (" done", "Done:") } else { ("", "To do:") };
                self.write(&format!(r#"<span class="task{class}" role="img" aria-label="{label}"></span>"#))
            }
            _ => self.text.write_str(written),
        }
    }

    fn start(&mut self, tag: &Tag, range: Range<usize>) -> fmt::Result {
        let is_inline =
            matches!(tag, Tag::Emphasis | Tag::Strong | Tag::Strikethrough | Tag::Link { .. } | Tag::Image { .. });
        let is_left_as_written = self.open.len() >= MAX_DEPTH
            || if is_inline {
                inline::looks_like_code(self.source, range.clone()) || !self.reserve_link_bytes(tag)
            } else {
                self.is_title
            };
        let (mut attributes, mut end_action) = (String::new(), EndAction::Escaped);
        let name = match tag {
            Tag::Heading { .. } if self.is_title => "span",
            _ if is_left_as_written => "",
            // The parser fills a short row up, which would make a table's HTML many times its source.
            Tag::TableCell if range.is_empty() && self.source[..range.start].ends_with(['\n', '\r']) => "",
            Tag::Item => return self.item(range.start),
            Tag::Link { link_type: LinkType::Email, .. } => "",
            Tag::Link { dest_url, title, .. } | Tag::Image { dest_url, title, .. } => {
                let opening = if matches!(tag, Tag::Image { .. }) { 2 } else { 1 };
                let text = &self.source[range.start + opening..range.end];
                let says_all =
                    title.is_empty() && text.strip_prefix(&**dest_url).is_some_and(|rest| rest.starts_with([']', '>']));
                end_action = EndAction::Link((!says_all).then(|| (dest_url.to_string(), title.to_string())));
                self.done = self.done.max(range.start + opening);
                let link = inline::link_attributes(dest_url).filter(|_| !self.is_title && !self.is_in("a"));
                link.map_or("span", |link| {
                    attributes = link;
                    "a"
                })
            }
            Tag::Emphasis | Tag::Strong | Tag::Strikethrough => {
                let marks = if *tag == Tag::Emphasis { 1 } else { 2 };
                (end_action, self.done) = (EndAction::Marks(marks), self.done.max(range.start + marks));
                element(tag, None)
            }
            _ => element(tag, self.parent()),
        };
        if name == "div" {
            attributes.push_str(r#" class="heading""#);
        }
        if !name.is_empty() {
            self.write(&format!("<{name}{attributes}>"))?;
        }
        self.open.push(Element { name, end_action, last_number: None });
        if let Tag::BlockQuote(Some(kind)) = tag
            && name == "blockquote"
        {
            self.done += self.source[self.done..].find(']').map_or(0, |end| end + 1);
            self.write(&format!(r#"<p class="callout">{kind:?}</p>"#))?;
        }
        Ok(())
    }

    /// Spends the room that a link's address takes, if that is left.
    fn reserve_link_bytes(&mut self, tag: &Tag) -> bool {
        let (Tag::Link { dest_url, title, .. } | Tag::Image { dest_url, title, .. }) = tag else { return true };
        let left = self.address_bytes_left.checked_sub(dest_url.len() + title.len());
        left.inspect(|left| self.address_bytes_left = *left).is_some()
    }

    fn end(&mut self, end: usize) -> fmt::Result {
        match self.open.last().map(|element| &element.end_action) {
            Some(EndAction::Link(_)) => {}
            Some(EndAction::Marks(marks)) => self.skip_to(end - marks)?,
            _ => self.skip_to(end)?,
        }
        self.done = self.done.max(end);
        if let Some(name) = self.parent().filter(|name| !name.is_empty()) {
            self.write(&format!("</{name}>"))?;
        }
        match self.open.pop().unwrap_or_default().end_action {
            EndAction::Link(Some((address, title))) => inline::write_address(&mut self.html, &address, &title),
            _ => Ok(()),
        }
    }

    fn item(&mut self, start: usize) -> fmt::Result {
        let item = self.source[start..].trim_start();
        let (number, rest) = item.split_at(item.bytes().take_while(u8::is_ascii_digit).count());
        let text = rest.strip_prefix(['.', ')', '*', '-', '+']);
        self.done = self.done.max(text.map_or(0, |text| self.source.len() - text.len()));
        let is_indented = text.is_some_and(|text| text.starts_with("  ") || text.starts_with('\t'));
        let run = self.diff_like_runs.partition_point(|run| run.end <= start);
        let is_beside_plus = self.diff_like_runs.get(run).is_some_and(|run| run.contains(&start));
        let value = number.parse().ok();
        let is_repeat =
            self.open.last_mut().is_some_and(|list| std::mem::replace(&mut list.last_number, value) == value);
        self.write(&match text.map(|_| &rest[..1]) {
            // A browser would count for itself, where the agent reads the numbers as written. "1. 1. 1." asks it to.
            Some("." | ")") if !is_repeat => format!(r#"<li value="{number}">"#),
            Some(sign) if sign == "+" || (sign == "-" && (is_beside_plus || is_indented)) => {
                format!(r#"<li class="signed"><span class="source">{sign}</span> "#)
            }
            _ => "<li>".to_owned(),
        })?;
        self.open.push(Element { name: "li", ..Element::default() });
        Ok(())
    }

    fn block(&mut self, info: &str, text: &str) -> fmt::Result {
        self.write("")?;
        let is_diff = matches!(info, "diff" | "patch");
        if !is_diff && !info.is_empty() {
            write!(self.html, r#"<div class="source language">{}</div>"#, Prose(info))?;
        }
        if is_diff || (info.is_empty() && matches!(embedded::split(text)[..], [Chunk::Diff(_)])) {
            return self.diff(text);
        }
        write!(self.html, "<pre>{}</pre>", Prose(text.trim_end_matches('\n')))
    }

    /// Shows what the parser passed over, unless the layout says as much.
    fn skip_to(&mut self, end: usize) -> fmt::Result {
        let skipped = self.source.get(self.done..end).unwrap_or_default();
        self.done = self.done.max(end);
        let (parent, next) = (self.parent(), &self.source[self.done..]);
        if let Some(skipped) = skipped.strip_suffix('\\').filter(|rest| rest.trim().is_empty()) {
            let backslash = if next.starts_with(ESCAPED) { "" } else { "\\" };
            return write!(self.text, "{}{backslash}", skipped.trim_matches('\n'));
        }
        // As in `>= 5`.
        let touches_text = skipped.ends_with('>') && next.starts_with(|next: char| next > ' ' && next != '>');
        if !touches_text && skipped.split_whitespace().all(|marks| self.is_layout(marks)) {
            let is_indent = self.open.len() == 1 && self.text.is_empty() && self.html.ends_with("<br>");
            // Where there are no tags, only this keeps two words apart.
            let gap = if parent == Some("") && !skipped.is_empty() { " " } else { "" };
            return self.text.write_str(if is_indent { skipped } else { gap });
        }
        let name = match parent {
            Some("") => return self.text.write_str(skipped),
            Some("tr" | "thead") => "td",
            Some("ul" | "ol") => "li",
            _ => "span",
        };
        let gap = |is_blank| if is_blank { " " } else { "" };
        let (before, after) =
            (gap(skipped.starts_with(char::is_whitespace)), gap(skipped.ends_with(char::is_whitespace)));
        self.write(&format!(r#"<{name} class="source">{before}{}{after}</{name}>"#, Prose(skipped.trim())))
    }

    /// Whether an open element stands for these marks.
    fn is_layout(&self, marks: &str) -> bool {
        let is_only = |set: &str| marks.chars().all(|mark| set.contains(mark));
        match self.parent() {
            None | Some("" | "a") => false,
            _ if is_only(">") => self.is_in("blockquote"),
            Some("div" | "span") => is_only("#") || (marks.len() >= 3 && is_only("-=")),
            Some("table") => is_only(">|-:"),
            Some("thead" | "tr") => is_only("|"),
            _ => false,
        }
    }
}

/// The parser fills each row up to the columns of the rule above it, and keeps all those cells in memory.
fn max_table_cells(source: &str) -> usize {
    let (mut cells, mut columns) = (0, 0);
    for line in source.lines().flat_map(|line| line.split('\r')) {
        if line.trim_matches([' ', '\t']).is_empty() {
            columns = 0;
        } else if line.bytes().all(|byte| b"|-:> \t".contains(&byte)) {
            columns = columns.max(line.matches('|').count());
        }
        cells += columns;
    }
    cells
}

/// An empty line or a code fence ends a run.
fn diff_like_runs(source: &str) -> Vec<Range<usize>> {
    let (mut runs, mut run, mut has_plus, mut in_fence) = (Vec::new(), 0..0, false, false);
    for line in source.split_inclusive('\n').chain([""]) {
        let text = line.trim_start_matches([' ', '\t', '>']).trim_end();
        let is_border = text.starts_with("```") || text.starts_with("~~~");
        in_fence ^= is_border;
        has_plus |= !in_fence && text.strip_prefix('+').is_some_and(|rest| !rest.starts_with(char::is_numeric));
        run.end += line.len();
        if is_border || text.is_empty() {
            runs.extend(std::mem::take(&mut has_plus).then(|| run.clone()));
            run.start = run.end;
        }
    }
    runs
}

fn element(tag: &Tag, parent: Option<&str>) -> &'static str {
    match tag {
        Tag::Paragraph => "p",
        // The page has its own outline.
        Tag::Heading { .. } => "div",
        Tag::BlockQuote(_) => "blockquote",
        Tag::List(Some(_)) => "ol",
        Tag::List(None) => "ul",
        Tag::Table(_) => "table",
        Tag::TableHead => "thead",
        Tag::TableRow => "tr",
        Tag::TableCell if parent == Some("thead") => "th",
        Tag::TableCell => "td",
        Tag::Emphasis => "em",
        Tag::Strong => "strong",
        Tag::Strikethrough => "s",
        _ => "",
    }
}
