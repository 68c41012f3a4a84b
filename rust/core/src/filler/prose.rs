//! Sentences, names and addresses drawn from the lists in `words/`.

use super::random::Random;

type List = Vec<&'static str>;

/// Each is a slot that patterns can name, as in `{noun}`.
const LISTS: [(&str, &str); 10] = [
    ("noun", include_str!("words/nouns.txt")),
    ("adjective", include_str!("words/adjectives.txt")),
    ("verb", include_str!("words/verbs.txt")),
    ("adverb", include_str!("words/adverbs.txt")),
    ("near", include_str!("words/prepositions.txt")),
    ("the", include_str!("words/determiners.txt")),
    ("time", include_str!("words/times.txt")),
    ("given", include_str!("words/given-names.txt")),
    ("family", include_str!("words/family-names.txt")),
    ("astral", include_str!("words/astral.txt")),
];

enum Piece {
    Fixed(&'static str),
    Slot(usize),
}

pub(super) struct Lexicon {
    lists: [List; LISTS.len()],
    sentences: Vec<Vec<Piece>>,
}

impl Lexicon {
    pub fn new() -> Self {
        Self {
            lists: LISTS.map(|(_, words)| words.split_whitespace().collect()),
            sentences: include_str!("words/sentences.txt")
                .lines()
                .map(|line| pieces(line).collect())
                .collect(),
        }
    }
}

fn pieces(pattern: &'static str) -> impl Iterator<Item = Piece> {
    pattern.split(['{', '}']).enumerate().map(|(number, text)| {
        let slot = (number % 2 == 1).then(|| LISTS.iter().position(|(name, _)| *name == text));
        slot.flatten().map_or(Piece::Fixed(text), Piece::Slot)
    })
}

pub(super) struct Prose<'a> {
    lexicon: &'a Lexicon,
    pub random: Random,
}

impl<'a> Prose<'a> {
    pub fn new(lexicon: &'a Lexicon, seed: u64) -> Self {
        Self { lexicon, random: Random::new(seed) }
    }

    fn draw(&mut self, piece: &Piece) -> &'static str {
        match *piece {
            Piece::Fixed(text) => text,
            Piece::Slot(list) => self.random.pick::<&str>(&self.lexicon.lists[list]),
        }
    }

    pub fn fill(&mut self, pattern: &'static str) -> String {
        let mut text = String::with_capacity(96);
        text.extend(pieces(pattern).map(|piece| self.draw(&piece)));
        text
    }

    pub fn heading(&mut self) -> String {
        let patterns =
            ["{adjective} {noun} and {noun}", "{verb} {the} {noun} {adverb}", "{time} {noun} tips"];
        let pattern = *self.random.pick(&patterns);
        let mut heading = self.fill(pattern);
        capitalise(&mut heading, 0);
        heading
    }

    pub fn sentence(&mut self, out: &mut String) {
        let start = out.len();
        for piece in self.random.pick(&self.lexicon.sentences) {
            out.push_str(self.draw(piece));
        }
        capitalise(out, start);
    }

    pub fn host(&mut self) -> String {
        self.fill("{adjective}-{noun}.example.") + *self.random.pick(&["com", "net", "org"])
    }

    pub fn user(&mut self) -> String {
        format!("{}{}", self.fill("{given}.{noun}").to_ascii_lowercase(), self.random.below(1000))
    }

    pub fn address(&mut self) -> String {
        format!("{}@{}", self.user(), self.host())
    }
}

fn capitalise(text: &mut str, at: usize) {
    if let Some(first) = text.get_mut(at..=at) {
        first.make_ascii_uppercase();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_slot_in_a_sentence_has_a_list() {
        let slots =
            Lexicon::new().sentences.iter().flatten().filter(|piece| matches!(piece, Piece::Slot(_))).count();
        assert_eq!(slots, include_str!("words/sentences.txt").matches('{').count());
    }
}
