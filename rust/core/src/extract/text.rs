//! The text that a reader sees, like a browser's `innerText` without the style sheets.

use super::fold;
use super::tokens::Token;

/// What is owed before the next visible character. The strongest one wins.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub(super) enum Gap {
    #[default]
    None,
    Space,
    Cell,
    Line,
}

/// The gap at either end of an element.
pub(super) fn gap_around(name: &[u8]) -> Gap {
    match name {
        b"td" | b"th" => Gap::Cell,
        b"address" | b"article" | b"aside" | b"blockquote" | b"body" | b"br" | b"caption" | b"center"
        | b"dd" | b"details" | b"dialog" | b"dir" | b"div" | b"dl" | b"dt" | b"fieldset" | b"figcaption"
        | b"figure" | b"footer" | b"form" | b"h1" | b"h2" | b"h3" | b"h4" | b"h5" | b"h6" | b"header"
        | b"hgroup" | b"hr" | b"legend" | b"li" | b"main" | b"menu" | b"nav" | b"ol" | b"option" | b"p"
        | b"section" | b"summary" | b"table" | b"tr" | b"ul" => Gap::Line,
        _ if keeps_white_space(name) => Gap::Line,
        _ => Gap::None,
    }
}

fn keeps_white_space(name: &[u8]) -> bool {
    matches!(name, b"pre" | b"listing" | b"plaintext" | b"textarea" | b"xmp")
}

/// The tokenizer gives these elements no children but text, so the next end tag is their own.
fn is_hidden_raw_text(name: &[u8]) -> bool {
    matches!(name, b"title" | b"script" | b"style" | b"iframe" | b"noembed" | b"noframes" | b"noscript")
}

#[derive(Default)]
pub(super) struct InnerText {
    out: String,
    gap: Gap,
    title: Option<String>,
    in_title: bool,
    in_raw_text: bool,
    just_opened_pre: bool,
    open_pres: usize,
    open_svgs: usize,
    open_templates: usize,
}

impl InnerText {
    pub fn is_hidden(&self) -> bool {
        self.in_raw_text || self.open_templates > 0
    }

    pub fn read(&mut self, token: &Token) {
        let just_opened_pre = std::mem::take(&mut self.just_opened_pre);
        match *token {
            Token::Start(tag) => self.start(&tag.name, tag.self_closing),
            Token::End(name) => self.end(name),
            Token::Text { text, .. } if self.in_title => self.title = Some(fold(text)),
            Token::Text { .. } if self.is_hidden() => {}
            // HTML drops a line end that directly follows `<pre>`.
            Token::Text { text, .. } if just_opened_pre => {
                self.write(text.strip_prefix('\n').unwrap_or(text))
            }
            Token::Text { text, .. } if self.open_pres > 0 => self.write(text),
            Token::Text { text, .. } => self.write_collapsed(text),
        }
    }

    /// The title and the text.
    pub fn finish(mut self) -> (String, String) {
        self.out.truncate(self.out.trim_ascii_end().len());
        (self.title.unwrap_or_default(), self.out)
    }

    fn start(&mut self, name: &[u8], self_closing: bool) {
        if name == b"br" && !self.is_hidden() && !self.out.is_empty() {
            // Unlike the edges of blocks, line breaks add up.
            if self.gap < Gap::Line {
                self.gap = Gap::None;
            }
            return self.write("\n");
        }
        self.owe(gap_around(name));
        match name {
            _ if self_closing => {}
            b"template" => self.open_templates += 1,
            b"svg" => self.open_svgs += 1,
            _ if is_hidden_raw_text(name) => {
                self.in_title =
                    name == b"title" && self.title.is_none() && self.open_svgs == 0 && !self.is_hidden();
                self.in_raw_text = true;
            }
            _ if keeps_white_space(name) && !self.is_hidden() => {
                self.open_pres += 1;
                self.just_opened_pre = true;
            }
            _ => {}
        }
    }

    fn end(&mut self, name: &[u8]) {
        (self.in_raw_text, self.in_title) = (false, false);
        self.owe(gap_around(name));
        let open = match name {
            b"template" => &mut self.open_templates,
            b"svg" => &mut self.open_svgs,
            _ if keeps_white_space(name) && !self.is_hidden() => &mut self.open_pres,
            _ => return,
        };
        *open = open.saturating_sub(1);
    }

    fn owe(&mut self, gap: Gap) {
        if gap > self.gap && !self.is_hidden() {
            self.gap = gap;
        }
    }

    fn write_collapsed(&mut self, text: &str) {
        if text.starts_with(|first: char| first.is_ascii_whitespace()) {
            self.owe(Gap::Space);
        }
        for (number, word) in text.split_ascii_whitespace().enumerate() {
            if number > 0 {
                self.owe(Gap::Space);
            }
            self.write(word);
        }
        if text.ends_with(|last: char| last.is_ascii_whitespace()) {
            self.owe(Gap::Space);
        }
    }

    fn write(&mut self, text: &str) {
        if text.is_empty() {
            return;
        }
        match std::mem::take(&mut self.gap) {
            _ if self.out.is_empty() || self.out.ends_with('\n') => {}
            Gap::None => {}
            Gap::Space => self.out.push(' '),
            Gap::Cell => self.out.push('\t'),
            Gap::Line => self.out.push('\n'),
        }
        self.out.push_str(text);
    }
}

#[cfg(test)]
mod tests {
    use crate::extract::extract_html;

    #[test]
    fn reads_like_inner_text() {
        let table = [
            ("<p> a \r\n b<b>c</b> </p>\n<div><p>d &amp; &#x1F600;</p></div>", "a bc\nd & 😀"),
            ("a <br> b<br><br>c<br>", "a\nb\n\nc"),
            ("<title>t</title><style>p{}</style><script>'<p>x'</script>a<!-- b -->c", "ac"),
            ("a<template><template>x</template><pre>y</template>b  c", "ab c"),
            ("a<pre>\r\n b\r\n\tc <i>d</i>\r\n</pre>e  f", "a\n b\n\tc d\ne f"),
            ("<table><tr><th>a</th> <td>b<tr><td>c</table>", "a\tb\nc"),
            ("<svg><title/></svg>a<iframe>x</iframe><noscript>y</noscript> 1 < 2", "a 1 < 2"),
        ];
        for (html, expected) in table {
            assert_eq!(extract_html(html).text, expected, "{html:?}");
        }
    }

    #[test]
    fn the_title_is_the_first_outside_svg() {
        let page =
            extract_html("<svg><title>icon</title></svg><title> a\r\n &amp; b </title><title>c</title>");
        assert_eq!(page.title, "a & b");
    }
}
