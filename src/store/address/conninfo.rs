//! The two spellings of a connection string that libpq reads: a URI, and `keyword=value` pairs.
//!
//! `url` cannot read the first, which may have several hosts or none.

use percent_encoding::percent_decode_str;

type Pairs = Vec<(String, String)>;

pub fn parse(text: &str) -> Option<Pairs> {
    match text.split_once("://").filter(|(scheme, _)| !scheme.contains('=')) {
        Some((scheme, rest)) if matches!(&*scheme.to_lowercase(), "postgres" | "postgresql") => parse_uri(rest),
        Some(_) => None,
        None => parse_pairs(text),
    }
}

fn parse_uri(text: &str) -> Option<Pairs> {
    let (credentials, rest) = split_credentials(text);
    let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
    let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (servers, database) = rest.split_once('/').unwrap_or((rest, ""));
    let (hosts, ports): (Vec<_>, Vec<_>) = servers.split(',').map(split_port).collect::<Option<_>>()?;
    let (hosts, ports) = (hosts.join(","), ports.join(","));

    let mut pairs = Pairs::new();
    let named = [("user", user), ("password", password), ("host", &hosts), ("port", &ports), ("dbname", database)];
    for (keyword, value) in named.into_iter().filter(|(_, value)| !value.is_empty()) {
        pairs.push((keyword.to_owned(), decode(value)?));
    }
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        let (keyword, value) = pair.split_once('=')?;
        // Many languages' URL builders write a space so. Elsewhere, as in a password, it is a plus.
        let value = if keyword == "options" { value.replace('+', " ") } else { value.to_owned() };
        pairs.push((decode(keyword)?, decode(&value)?));
    }
    Some(pairs)
}

/// A password may hold an unescaped `@` or `?`, and so may a parameter.
fn split_credentials(text: &str) -> (&str, &str) {
    let before_path = text.split('/').next().unwrap_or_default();
    let query = before_path.find('?').filter(|start| before_path[*start..].contains('='));
    match before_path[..query.unwrap_or(before_path.len())].rfind('@') {
        Some(end) => (&text[..end], &text[end + 1..]),
        None => ("", text),
    }
}

fn split_port(server: &str) -> Option<(&str, &str)> {
    let Some(bracketed) = server.strip_prefix('[') else { return Some(server.split_once(':').unwrap_or((server, ""))) };
    let (host, rest) = bracketed.split_once(']')?;
    Some((host, if rest.is_empty() { rest } else { rest.strip_prefix(':')? }))
}

fn decode(text: &str) -> Option<String> {
    Some(percent_decode_str(text).decode_utf8().ok()?.into_owned())
}

fn parse_pairs(mut text: &str) -> Option<Pairs> {
    let mut pairs = Pairs::new();
    while !text.trim().is_empty() {
        let (keyword, rest) = text.split_once('=')?;
        let (keyword, rest) = (keyword.trim(), rest.trim_start());
        if !keyword.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_') {
            return None;
        }
        let quoted = rest.strip_prefix('\'');
        let (mut characters, mut value) = (quoted.unwrap_or(rest).chars(), String::new());
        loop {
            match (characters.next(), quoted.is_some()) {
                (Some('\\'), _) => value.extend(characters.next()),
                (None, true) => return None,
                (None, false) | (Some('\''), true) => break,
                (Some(space), false) if space.is_whitespace() => break,
                (Some(character), _) => value.push(character),
            }
        }
        pairs.push((keyword.to_owned(), value));
        text = characters.as_str();
    }
    Some(pairs)
}

#[cfg(test)]
mod tests {
    fn read(text: &str) -> Option<String> {
        let pairs = super::parse(text)?.into_iter().map(|(keyword, value)| format!("{keyword}={value}"));
        Some(pairs.collect::<Vec<_>>().join("|"))
    }

    #[test]
    fn both_spellings_are_read() {
        for (text, pairs) in [
            ("postgresql://", ""),
            ("POSTGRES://u:p%2F@h:1/d%20b?a=1&", "user=u|password=p/|host=h|port=1|dbname=d b|a=1"),
            ("postgres://u:p@s?s#@h/d", "user=u|password=p@s?s#|host=h|dbname=d"),
            ("postgres://h?user=u@x&password=a+b", "host=h|user=u@x|password=a+b"),
            ("postgres://u@/d?host=/run/pg", "user=u|dbname=d|host=/run/pg"),
            ("postgres://%2Frun%2Fpg:1", "host=/run/pg|port=1"),
            ("postgres://a:1,[::1],[::2]:3/d", "host=a,::1,::2|port=1,,3|dbname=d"),
            ("postgres://?options=-c+a%3Db%20-c%20c=d", "options=-c a=b -c c=d"),
            (r"host = h password='a \'b://' user=c\ d dbname=''", "host=h|password=a 'b://|user=c d|dbname="),
        ] {
            assert_eq!(read(text).as_deref(), Some(pairs), "{text}");
        }
    }

    #[test]
    fn what_is_neither_is_not_guessed_at() {
        for text in ["mysql://h", "jdbc:postgresql://h", "h:5432/d?a=b", "postgres://[::1", "postgres://h?a", "a='b"] {
            assert_eq!(read(text), None, "{text}");
        }
    }
}
