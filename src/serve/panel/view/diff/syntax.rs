//! Colour for comments, strings, numbers and keywords. Each line is read alone, as a hunk may begin anywhere.
//!
//! Not syntect: after four languages it left a process 10 MiB larger for good, which nearly doubles an idle
//! board. By its own figure for JavaScript, 2,000 lines would also take 130 ms.

use std::ops::Range;

use super::words::is_word_byte;

pub struct Syntax {
    /// Extensions, whole names, and the names that a code fence gives.
    names: &'static str,
    comments: &'static [&'static str],
    quotes: &'static [u8],
    keywords: &'static str,
}

const C_COMMENTS: &[&str] = &["//", "/*"];

const SYNTAXES: &[Syntax] = &[
    Syntax {
        names: "rs rust",
        comments: C_COMMENTS,
        quotes: b"\"",
        keywords: "as async await break const continue crate dyn else enum false fn for if impl in let loop match mod \
                   move mut pub ref return self static struct super trait true type unsafe use where while",
    },
    Syntax {
        names: "js jsx mjs cjs ts tsx mts vue svelte json jsonc javascript typescript",
        comments: C_COMMENTS,
        quotes: b"\"'`",
        keywords: "as async await break case catch class const continue default delete else enum export extends false \
                   finally for from function if implements import in instanceof interface let new null of return static \
                   switch this throw true try type typeof undefined var void while yield",
    },
    Syntax {
        names: "go",
        comments: C_COMMENTS,
        quotes: b"\"'`",
        keywords: "break case chan const continue default defer else false for func go if import interface map nil \
                   package range return select struct switch true type var",
    },
    Syntax {
        names: "c h cc cpp hpp cs java kt kts swift scala dart php proto kotlin",
        comments: C_COMMENTS,
        quotes: b"\"'",
        keywords: "abstract async await bool break case catch char class const continue default do double else enum \
                   extends false final float for fun func function if implements import include int interface let long \
                   namespace new null override package private protected public return static struct switch this throw \
                   true try typedef using val var void while",
    },
    Syntax {
        names: "py pyi python",
        comments: &["#"],
        quotes: b"\"'",
        keywords: "False None True and as assert async await break class continue def del elif else except finally \
                   for from if import in is lambda not or pass raise return try while with yield",
    },
    Syntax {
        names: "rb rake ex exs ruby elixir gemfile",
        comments: &["#"],
        quotes: b"\"'",
        keywords: "begin case class def defmodule defp do else elsif end ensure false if module nil require rescue \
                   return self true unless when while yield",
    },
    Syntax {
        names: "sh bash zsh shell dockerfile makefile",
        comments: &["#"],
        quotes: b"\"'",
        keywords: "CMD COPY ENV FROM RUN case do done elif else esac exit export fi for function if in local return \
                   then while",
    },
    Syntax { names: "toml yaml yml ini tf env", comments: &["#"], quotes: b"\"'", keywords: "false null true" },
    Syntax {
        names: "sql",
        comments: &["--", "/*"],
        quotes: b"'",
        keywords: "ADD ALTER AND AS BY COLUMN CREATE DEFAULT DELETE DROP FROM GROUP INDEX INSERT INTO JOIN KEY LIMIT \
                   NOT NULL ON OR ORDER PRIMARY REFERENCES SELECT SET TABLE UPDATE VALUES WHERE WITH",
    },
    Syntax { names: "css scss less", comments: &["/*"], quotes: b"\"'", keywords: "import important media" },
    Syntax { names: "html htm xml svg", comments: &["<!--"], quotes: b"\"", keywords: "" },
];

impl Syntax {
    pub fn of_file(name: &str) -> Option<&'static Self> {
        let extension = name.rsplit(['.', '/']).next()?;
        SYNTAXES.iter().find(|syntax| syntax.names.split(' ').any(|name| name.eq_ignore_ascii_case(extension)))
    }

    /// In order, each with its CSS class.
    pub fn tokens(&self, line: &[u8]) -> Vec<(Range<usize>, &'static str)> {
        let (mut tokens, mut at) = (Vec::new(), 0);
        while at < line.len() {
            let (length, class) = self.token(&line[..at], &line[at..]);
            tokens.extend(class.map(|class| (at..at + length, class)));
            at += length;
        }
        tokens
    }

    fn token(&self, before: &[u8], rest: &[u8]) -> (usize, Option<&'static str>) {
        if let Some(length) = self.comment(before, rest) {
            return (length, Some("comment"));
        }
        if self.quotes.contains(&rest[0]) {
            return string_length(rest).map_or((1, None), |length| (length, Some("string")));
        }
        let (word, after) = rest.split_at(rest.iter().take_while(|byte| is_word_byte(**byte)).count());
        let class = match word {
            [] => None,
            [b'0'..=b'9', ..] => Some("literal"),
            _ if self.keywords.split(' ').any(|keyword| keyword.as_bytes() == word) => Some("keyword"),
            _ if after.starts_with(b"(") => Some("call"),
            _ => None,
        };
        (word.len().max(1), class)
    }

    fn comment(&self, before: &[u8], rest: &[u8]) -> Option<usize> {
        let through =
            |end: &[u8]| rest.windows(end.len()).position(|at| at == end).map_or(rest.len(), |at| at + end.len());
        match *self.comments.iter().find(|start| rest.starts_with(start.as_bytes()))? {
            "/*" => Some(through(b"*/")),
            "<!--" => Some(through(b"-->")),
            // Not in `$#`, nor in an address.
            _ => before.last().is_none_or(u8::is_ascii_whitespace).then_some(rest.len()),
        }
    }
}

fn string_length(text: &[u8]) -> Option<usize> {
    let mut at = 1;
    while *text.get(at)? != text[0] {
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    Some(at + 1)
}
