//! Rows for the links and images of one HTML part.

use std::ops::Range;

use super::text::{Gap, gap_around};
use super::tokens::{Tag, Token};
use super::{Rows, fold, trimmed};

struct OpenLink {
    unit: usize,
    /// From the first visible character so far to the last.
    source: Option<Range<usize>>,
    text: String,
}

pub(super) struct Links<'a> {
    html: &'a str,
    rows: &'a mut Rows,
    /// Links do not nest, so no character belongs to two of them.
    open: Option<OpenLink>,
}

impl<'a> Links<'a> {
    pub fn new(html: &'a str, rows: &'a mut Rows) -> Self {
        Self { html, rows, open: None }
    }

    pub fn read(&mut self, token: &Token) {
        match token {
            Token::Start(tag) if tag.name == b"a" => self.anchor(tag),
            Token::Start(tag) if tag.name == b"img" => self.image(tag),
            Token::End(b"a") => self.close(),
            Token::Start(tag) => self.separate(&tag.name),
            Token::End(name) => self.separate(name),
            Token::Text { text, source } => {
                let Some(link) = &mut self.open else { return };
                link.text.push_str(text);
                if !text.trim().is_empty()
                    && let Some(visible) = trimmed(self.html, source.clone())
                {
                    link.source.get_or_insert(visible.clone()).end = visible.end;
                }
            }
        }
    }

    pub fn close(&mut self) {
        if let Some(OpenLink { unit, source: Some(source), text }) = self.open.take() {
            self.rows.add("link.text", source, Some(fold(&text)), unit);
        }
    }

    fn separate(&mut self, name: &[u8]) {
        if let Some(link) = self.open.as_mut().filter(|_| gap_around(name) != Gap::None) {
            link.text.push(' ');
        }
    }

    fn anchor(&mut self, tag: &Tag) {
        self.close();
        if let Some((source, target)) = self.attribute(tag, "href") {
            let unit = self.rows.new_unit();
            self.rows.add("link.href", source, Some(url(target)), unit);
            self.open = Some(OpenLink { unit, source: None, text: String::new() });
        }
    }

    fn image(&mut self, tag: &Tag) {
        let link = self.open.as_ref().map(|link| link.unit);
        let is_data = |src: &str| src.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case("data:"));
        if let Some((source, src)) = self.attribute(tag, "src").filter(|(_, src)| !is_data(src)) {
            let unit = link.unwrap_or_else(|| self.rows.new_unit());
            self.rows.add("image.src", source, Some(url(src)), unit);
        }
        if let (Some(unit), Some((source, alt))) = (link, self.attribute(tag, "alt")) {
            self.rows.add("link.alt", source, Some(fold(alt)), unit);
        }
    }

    /// An attribute that holds more than white space.
    fn attribute<'t>(&self, tag: &'t Tag, name: &str) -> Option<(Range<usize>, &'t str)> {
        let (source, value) = tag.attribute(name, self.html)?;
        trimmed(self.html, source).zip(Some(value.trim()).filter(|value| !value.is_empty()))
    }
}

/// Browsers ignore tabs and line ends inside a URL.
fn url(value: &str) -> String {
    value.replace(['\t', '\n', '\r'], "")
}

#[cfg(test)]
mod tests {
    use crate::extract::show_rows;

    #[test]
    fn finds_links_and_images() {
        let table: [(&str, &[&str]); 8] = [
            (
                "é\r\n<A\r\nHREF = 'u?a&amp;b'>\r\n x \r\n</A>",
                &["0 link.href u?a&amp;b => u?a&b", "0 link.text x"],
            ),
            (
                "<a href=u> <b>x</b>\n&lt;y<br>z </a>",
                &["0 link.href u", "0 link.text x</b>\n&lt;y<br>z => x <y z"],
            ),
            ("<a href=\"u\"><img alt=\"é\"src=s></a>", &["0 link.href u", "0 link.alt é", "0 image.src s"]),
            ("<img src=s alt=x><img src=' DATA:x'><img src=''><img src>", &["0 image.src s"]),
            (
                "<a href=u href=v>x<a href=w>y",
                &["0 link.href u", "0 link.text x", "1 link.href w", "1 link.text y"],
            ),
            ("<a name=n>x</a><a href=u>&nbsp;<script>y</script></a>", &["0 link.href u"]),
            (
                "<a href=u><!-- c -->1 < 2&amp;<!-- d --></a>",
                &["0 link.href u", "0 link.text 1 < 2&amp; => 1 < 2&"],
            ),
            ("<template><a href=u>x</a></template><!-- <a href=v> --><a href='w", &[]),
        ];
        for (html, expected) in table {
            assert_eq!(show_rows(html, ""), expected, "{html:?}");
        }
    }
}
