//! The layout of one filler page.

use super::Slot;
use super::prose::Prose;

const CLOSING: &str = "<p>This page is fictional.</p>\n</body></html>";

pub(super) struct Page {
    pub http_status: u16,
    pub charset: &'static str,
    /// The URL and HTML of each frame, the main one first.
    pub frames: Vec<(String, String)>,
}

/// Only pages have URLs that end in a number, so no link leads to a page.
pub(super) fn write(mut prose: Prose, number: u64, blocks: impl Fn(Slot) -> String) -> Page {
    let site = format!("https://{}", prose.host());
    let url = format!("{site}/{}-{number}", prose.fill("{time}/{adjective}-{noun}"));
    let charset = if prose.random.one_in(12) { "windows-1252" } else { "UTF-8" };
    let is_missing = prose.random.one_in(100);
    let has_astral = charset == "UTF-8" && prose.random.one_in(6);
    let title = if is_missing { "Not found".into() } else { prose.heading() };
    let mut writer = Writer { prose, site, has_astral, html: opening(charset, &title) };
    writer.html.reserve(8 << 10);
    let mut frames = Vec::new();

    writer.put(&[&blocks(Slot::Top), "<h1>", &title, "</h1>\n"]);
    if is_missing {
        writer.paragraph();
    } else {
        writer.body();
    }
    writer.put(&[&blocks(Slot::Body)]);
    if !is_missing && writer.prose.random.one_in(10) {
        frames.push(writer.frame(charset));
    }
    for _ in 0..writer.prose.random.below(3) {
        writer.contact();
    }
    writer.put(&[&blocks(Slot::Bottom), CLOSING]);
    frames.insert(0, (url, writer.html));
    Page { http_status: if is_missing { 404 } else { 200 }, charset, frames }
}

fn opening(charset: &str, title: &str) -> String {
    format!(
        "<!DOCTYPE html><html lang=\"en\"><head><meta http-equiv=\"Content-Type\" \
         content=\"text/html; charset={charset}\"><title>{title}</title></head>\n<body>\n"
    )
}

struct Writer<'a> {
    prose: Prose<'a>,
    site: String,
    has_astral: bool,
    html: String,
}

impl Writer<'_> {
    fn put(&mut self, pieces: &[&str]) {
        self.html.extend(pieces.iter().copied());
    }

    fn body(&mut self) {
        let is_article = self.prose.random.one_in(4);
        if is_article {
            let random = &mut self.prose.random;
            let date = format!(
                "{}-{:02}-{:02}",
                2012 + random.below(13),
                1 + random.below(12),
                1 + random.below(28)
            );
            self.put(&["<article>\n<p><time datetime=\"", &date, "\">", &date, "</time></p>\n"]);
        }
        let most = if self.prose.random.one_in(20) { 30 } else { 8 };
        for _ in 0..2 + self.prose.random.below(most) {
            self.paragraph();
            match self.prose.random.below(48) {
                0 => self.mail_headers(),
                1..=6 => self.image(),
                7..=12 => self.link_list(),
                13..=20 => {
                    let heading = self.prose.heading();
                    self.put(&["<h2>", &heading, "</h2>\n"]);
                }
                _ => {}
            }
        }
        if is_article {
            self.put(&["</article>\n"]);
        }
    }

    fn paragraph(&mut self) {
        self.put(&["<p>"]);
        for _ in 0..1 + self.prose.random.below(5) {
            self.prose.sentence(&mut self.html);
            self.put(&[" "]);
        }
        if self.has_astral {
            let astral = self.prose.fill("{astral} ");
            self.put(&[&astral]);
        }
        if self.prose.random.one_in(4) {
            self.link();
        } else {
            self.prose.sentence(&mut self.html);
        }
        self.put(&["</p>\n"]);
    }

    fn link(&mut self) {
        let is_inside = self.prose.random.one_in(2);
        let site = if is_inside { self.site.clone() } else { format!("https://{}", self.prose.host()) };
        let (path, text) = (self.prose.fill("/{time}/{verb}-{adjective}-{noun}.html"), self.prose.heading());
        self.put(&["<a href=\"", &site, &path, "\">", &text, "</a>"]);
    }

    fn link_list(&mut self) {
        self.put(&["<ul>\n"]);
        for _ in 0..2 + self.prose.random.below(3) {
            self.put(&["<li>"]);
            self.link();
            self.put(&["</li>\n"]);
        }
        self.put(&["</ul>\n"]);
    }

    fn image(&mut self) {
        let rest = self.prose.fill("/images/{adjective}-{noun}.jpg\" alt=\"{adjective} {noun}\"></figure>\n");
        self.html.extend(["<figure><img src=\"", &self.site, &rest]);
    }

    fn contact(&mut self) {
        let (lead, address) =
            (self.prose.fill("<p>Questions on {adjective} {noun} go to "), self.prose.address());
        if self.prose.random.one_in(2) {
            self.put(&[&lead, &address, ".</p>\n"]);
        } else {
            let name = self.prose.fill("{given} {family}");
            self.put(&[&lead, "<a href=\"mailto:", &address, "\">", &name, "</a>.</p>\n"]);
        }
    }

    fn mail_headers(&mut self) {
        let prose = &mut self.prose;
        let block = format!(
            "<pre>From: {} &lt;{}&gt;\nTo: {}\nSubject: {}\nMessage-ID: &lt;{:016x}@{}&gt;\n</pre>\n",
            prose.fill("{given} {family}"),
            prose.address(),
            prose.address(),
            prose.heading(),
            prose.random.next(),
            prose.host(),
        );
        self.put(&[&block]);
    }

    /// Adds an iframe, and returns its URL and HTML.
    fn frame(&mut self, charset: &str) -> (String, String) {
        let url = self.site.clone() + &self.prose.fill("/embed/{adjective}-{noun}");
        self.put(&["<iframe src=\"", &url, "\"></iframe>\n"]);
        let outer = std::mem::replace(&mut self.html, opening(charset, &self.prose.heading()));
        self.paragraph();
        self.contact();
        self.put(&[CLOSING]);
        (url, std::mem::replace(&mut self.html, outer))
    }
}
