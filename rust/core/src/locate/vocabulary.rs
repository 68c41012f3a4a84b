//! The short lists of words that the rules name. Each is a file of words parted by white space.
//! A pair of words is written with `_` between them.

use std::sync::OnceLock;

use rustc_hash::FxHashSet;

use super::fold::{Kind, fold};

pub struct List {
    source: &'static str,
    folded: OnceLock<Folded>,
}

struct Folded {
    words: FxHashSet<String>,
    /// Those in scripts without spaces, which have to be looked for within a run of letters.
    unspaced: Vec<String>,
}

macro_rules! list {
    ($file:literal) => {
        List { source: include_str!(concat!("vocabulary/", $file)), folded: OnceLock::new() }
    };
}

/// Words that turn a statement into its opposite.
pub static NEGATIONS: List = list!("negations.txt");
/// Words that make a statement less than sure, such as `allegedly` and `may`.
pub static HEDGES: List = list!("hedges.txt");
/// Words that make a statement depend on something, such as `if` and `subject to`.
pub static CONDITIONS: List = list!("conditions.txt");
/// Words that vouch for the `that` clause after them, such as `found` and `said`.
pub static REPORTS: List = list!("reports.txt");
/// Words that make a figure rough or a limit, such as `about` and `up to`.
pub static BOUNDS: List = list!("bounds.txt");
/// Words that join two clauses of equal rank.
pub static COORDINATORS: List = list!("coordinators.txt");
/// Words that open a clause within another.
pub static SUBORDINATORS: List = list!("subordinators.txt");
/// Verbs such as `was` and `has`, which show that a subject has ended.
pub static AUXILIARIES: List = list!("auxiliaries.txt");
/// Prepositions and adverbs, which may stand before a subject.
pub static LEAD_INS: List = list!("lead-ins.txt");
/// Figures that are spelt out.
pub static NUMBERS: List = list!("numbers.txt");
/// Pronouns, determiners and auxiliary verbs: what a writer replaces to make a quote fit a sentence.
pub static STAND_INS: List = list!("stand-ins.txt");
/// Words that open a description, such as `the company`.
pub static DETERMINERS: List = list!("determiners.txt");
/// Words that open an aside, such as `, who did not attend,`.
pub static RELATIVES: List = list!("relatives.txt");
/// Words that open a new clause without a comma.
pub static CONJUNCTIONS: List = list!("conjunctions.txt");
/// Words that follow a hyphen which was left hanging, as in `pre- and post-war`.
pub static SUSPENDERS: List = list!("suspenders.txt");
/// Endings that a writer may change in brackets, as in `walk[ed]`.
pub static ENDINGS: List = list!("endings.txt");
/// The last words of an editor's notes, such as `[sic]` and `[emphasis added]`.
pub static NOTES: List = list!("notes.txt");

impl List {
    /// Takes a word as its atoms spell it.
    pub fn has(&self, word: &str) -> bool {
        self.folded().words.contains(word)
    }

    pub fn has_pair(&self, first: &str, second: &str) -> bool {
        self.has(&format!("{first}_{second}"))
    }

    /// Whether a run of letters in a script without spaces holds a listed word.
    pub fn is_within(&self, letters: &str) -> bool {
        !letters.is_ascii() && self.folded().unspaced.iter().any(|word| letters.contains(word))
    }

    fn folded(&self) -> &Folded {
        self.folded.get_or_init(|| {
            let mut list = Folded { words: FxHashSet::default(), unspaced: Vec::new() };
            for word in self.source.split_whitespace() {
                let (mut spelling, mut is_unspaced) = (String::new(), false);
                for character in word.chars() {
                    fold(character, |folded| {
                        spelling.push(folded.value);
                        is_unspaced |= folded.kind == Kind::Unspaced;
                    });
                }
                list.unspaced.extend(is_unspaced.then(|| spelling.clone()));
                list.words.insert(spelling);
            }
            list
        })
    }
}
