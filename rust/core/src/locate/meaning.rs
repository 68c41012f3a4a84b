//! Whether leaving words out changes what a passage says: by a negation, a hedge, a condition or a new subject.
//!
//! There is no parser here. The rules go by punctuation and by short lists of words, and in doubt they refuse.

use super::pieces::{Cut, Piece};
use super::vocabulary::{
    AUXILIARIES, BOUNDS, CONDITIONS, CONJUNCTIONS, COORDINATORS, DETERMINERS, HEDGES, LEAD_INS, List,
    RELATIVES, REPORTS, SUBORDINATORS,
};
use super::word::{Pause, Word, Words, has_negation, unspaced_letters};

/// Whether an ellipsis between two pieces hides something that bears on them. `gap` is what it stands for.
pub fn is_changed_between(before: &Piece, cut: &Cut, gap: &Words, after: &Piece) -> bool {
    let words = gap.list.as_slice();
    let ends_sentence = |word: &Word| word.pause_after == Pause::Sentence;
    // Whole sentences may go. What counts is the rest of the one that is broken off, and the start of the one resumed.
    let rest = match gap.pause_before {
        Pause::Sentence => 0,
        _ => words.iter().position(ends_sentence).map_or(words.len(), |at| at + 1),
    };
    let resumed = words.iter().rposition(ends_sentence).map_or(rest, |at| at + 1);
    let is_one_sentence = !gap.has_sentence_end();
    let shows_new_sentence = cut.has_sentence_end && gap.pause_before == Pause::Sentence;
    let (last_quoted, first_quoted) = (before.words.last(), after.words.first());
    qualifies(&words[..rest], gap.pause_before, !is_one_sentence, (last_quoted, first_quoted))
        || qualifies(&words[resumed..], Pause::Sentence, false, (None, first_quoted))
        || bounds_figure(words, after)
        || governs(&before.words, words, after)
        || makes_wait(before, &words[..rest])
        || cut.inserted.is_empty()
            && !shows_new_sentence
            && (changes_subject(before, gap, after) || is_spliced(before, gap))
}

/// The same for an ellipsis that opens a quote. `earlier` is the text before the first piece.
pub fn is_changed_at_start(earlier: &Words, piece: &Piece) -> bool {
    let sentence = earlier.list.rsplit(|word| word.pause_after == Pause::Sentence).next().unwrap_or(&[]);
    // In `he did not attend, but the board approved it`, the negation ends with its clause. A condition does not.
    let opens_clause = |at: usize| {
        let (pause, word) = (sentence[at - 1].pause_after, sentence.get(at).or(piece.words.first()));
        pause == Pause::Semicolon
            || word.is_some_and(|it| it.spelling == "but" || pause != Pause::None && it.spelling == "and")
    };
    let start = (1..=sentence.len()).rfind(|&at| opens_clause(at)).unwrap_or(0);
    let neighbours = (None, piece.words.first());
    holds(&CONDITIONS, sentence, neighbours)
        || qualifies(&sentence[start..], Pause::Sentence, false, neighbours)
        || bounds_figure(sentence, piece)
        || governs(&[], &sentence[start..], piece)
        || makes_wait(piece, sentence)
        // As in `the tenant shall not: ...; ...`, and in `had the pump worked, ...`.
        || sentence.iter().any(|word| word.is_negation() && word.pause_after == Pause::Clause)
        || sentence.get(start).is_some_and(|word| matches!(word.spelling.as_str(), "had" | "were"))
}

/// The same for an ellipsis that ends a quote. `later` is the text after the last piece.
pub fn is_changed_at_end(piece: &Piece, later: &Words) -> bool {
    let mut sentences = later.list.split_inclusive(|word| word.pause_after == Pause::Sentence);
    let rest = sentences.next().filter(|_| later.pause_before != Pause::Sentence).unwrap_or(&[]);
    qualifies(rest, later.pause_before, true, (piece.words.last(), None)) || makes_wait(piece, rest)
}

/// Whether the words hold a `when` or `once` that the piece's `will` or `may` depends on.
fn makes_wait(piece: &Piece, words: &[Word]) -> bool {
    let has = |words: &[Word], any: &[&str]| words.iter().any(|word| any.contains(&word.spelling.as_str()));
    let depends = ["will", "shall", "may", "can", "must", "payable", "due", "void", "liable", "entitled"];
    has(&piece.words, &depends) && has(words, &["when", "once", "where", "upon"])
}

/// The quoted words on each side of some that were left out.
type Neighbours<'a> = (Option<&'a Word>, Option<&'a Word>);

/// Whether these words of one sentence hold a negation, a hedge or a condition that may bear on the rest of it.
///
/// One is safely left out with its whole clause: an aside such as `, who did not attend,`, or, if the words run
/// `to_the_end` of the sentence, a statement of its own such as `and was not raised`.
fn qualifies(words: &[Word], mut pause_before: Pause, to_the_end: bool, neighbours: Neighbours) -> bool {
    let is_one_clause =
        |word: &Word, next: &Word| word.pause_after == Pause::None && !CONJUNCTIONS.has(&next.spelling);
    let mut end = 0;
    for clause in words.chunk_by(is_one_clause) {
        let (first, pause_after) = (&clause[0], clause[clause.len() - 1].pause_after);
        let (is_first, is_last) = (end == 0, end + clause.len() == words.len());
        let beside = (neighbours.0.filter(|_| is_first), neighbours.1.filter(|_| is_last));
        let is_aside =
            pause_before != Pause::None && pause_after != Pause::None && RELATIVES.has(&first.spelling);
        let is_statement =
            to_the_end && (pause_before >= Pause::Semicolon || CONJUNCTIONS.has(&first.spelling));
        // In `he did, however, not sign.` the negation has no clause of its own.
        let is_afterthought = to_the_end && pause_before == Pause::Clause && !first.is_negation();
        let is_proviso =
            pause_before != Pause::None && matches!(first.spelling.as_str(), "provided" | "providing");
        let bears = is_proviso
            || holds(&CONDITIONS, clause, beside)
            || !is_statement && (has_hedge(clause, beside) || !is_afterthought && negates(clause));
        if bears && !is_aside {
            return true;
        }
        (end, pause_before) = (end + clause.len(), pause_after);
    }
    false
}

/// Whether the words hold one from the list, or either half of a listed pair such as `subject to`.
fn holds(list: &List, words: &[Word], (before, after): Neighbours) -> bool {
    let all: Vec<_> = before.into_iter().chain(words).chain(after).collect();
    !words.is_empty()
        && (words.iter().any(|word| list.has(&word.spelling))
            || all.windows(2).any(|pair| list.has_pair(&pair[0].spelling, &pair[1].spelling))
            || list.is_within(&unspaced_letters(words)))
}

/// The `No.` of `No. 5` is no negation.
fn negates(words: &[Word]) -> bool {
    let is_number = |pair: &[Word]| pair[0].spelling == "no" && pair[0].is_capitalised && pair[1].has_digit;
    match words.windows(2).position(is_number) {
        Some(at) => has_negation(&words[..at]) || negates(&words[at + 1..]),
        None => has_negation(words),
    }
}

/// Whether the quote resumes in what the last words left out are about: `wants to ...`, `stopped ...ing`,
/// `the brother of ...` or `the myth that ...`. Such words are too many to list, so their grammar decides.
fn governs(quoted: &[Word], left_out: &[Word], after: &Piece) -> bool {
    let clause = left_out.rsplit(|word| word.pause_after != Pause::None).next().unwrap_or(&[]);
    let (Some(last), Some(resumed)) = (clause.last(), after.words.first()) else { return false };
    if quoted.last().is_some_and(|word| word.spelling == last.spelling) {
        return false;
    }
    let is_preposition = matches!(resumed.spelling.as_str(), "using" | "including" | "during" | "following");
    let is_gerund = resumed.spelling.ends_with("ing") && !resumed.is_capitalised && !is_preposition;
    let is_determiner = |word: &Word| DETERMINERS.has(&word.spelling);
    match (clause, last.spelling.as_str()) {
        (_, "to") => !resumed.is_stand_in() && !resumed.is_name() && !resumed.is_figure(),
        (_, "of") if quoted.is_empty() => !is_lead_in(&clause[0]) && !clause.iter().any(is_predicate),
        (_, "than") => true,
        ([.., word, _], "but") => matches!(word.spelling.as_str(), "anything" | "all"),
        (_, "few" | "little") => !quoted.iter().chain(clause).rev().nth(1).is_some_and(is_determiner),
        (_, "from" | "of" | "against") => is_gerund,
        ([.., that], "that") | ([.., that, _], "he" | "she" | "it" | "they") if that.spelling == "that" => {
            !quoted.iter().chain(clause).any(|word| REPORTS.has(&word.spelling))
        }
        // In `the nurse said the doctor erred`, no `that` opens the other clause.
        ([verb, .., owner, _], _) if !quoted.is_empty() && REPORTS.has(&verb.spelling) => {
            is_determiner(owner) && !is_lead_in(resumed) && !CONJUNCTIONS.has(&resumed.spelling)
        }
        (_, other) => is_gerund && other.ends_with("ed") && !quoted.last().is_some_and(is_determiner),
    }
}

fn has_hedge(words: &[Word], neighbours: Neighbours) -> bool {
    let is_month = |word: &Word| word.spelling == "may" && word.is_capitalised;
    if !words.iter().any(is_month) {
        return holds(&HEDGES, words, neighbours);
    }
    // In a contract's capitals, every word has one.
    let is_in_capitals =
        neighbours.0.into_iter().chain(words).chain(neighbours.1).all(|it| it.is_capitalised);
    is_in_capitals || words.split(is_month).any(|part| holds(&HEDGES, part, (None, None)))
}

/// Whether a figure has lost its `about` or `up to`.
fn bounds_figure(left_out: &[Word], after: &Piece) -> bool {
    let is_bound = match left_out {
        [.., last] if last.pause_after != Pause::None => false,
        [.., first, last] if BOUNDS.has_pair(&first.spelling, &last.spelling) => true,
        [.., last] => BOUNDS.has(&last.spelling),
        [] => false,
    };
    is_bound && after.words.first().is_some_and(Word::is_figure)
}

/// How the clause that a quote resumes in was opened.
#[derive(Clone, Copy, PartialEq)]
enum Opening {
    /// By the end of a sentence or a semicolon, so it is sure to have a subject.
    Stop,
    /// By a comma and `and`, or by a word such as `while`.
    Link,
    /// By a bare `and` or `or`, which may join no more than two nouns.
    BareAnd,
}

/// Whether the quote resumes in another clause, whose own subject it leaves out: `The mayor was ... convicted` for
/// `The mayor was acquitted, and his deputy was convicted`.
fn changes_subject(before: &Piece, gap: &Words, after: &Piece) -> bool {
    let (Some((start, opening)), Some(resumed)) = (last_opening(gap), after.words.first()) else {
        return false;
    };
    let clause = &gap.list[start..];
    let Some(last) = clause.last() else { return false };
    let has_verb = clause.iter().skip(1).any(|word| AUXILIARIES.has(&word.spelling));
    let repeats = before.words.last().is_some_and(|word| word.spelling == last.spelling);
    let opens_subject = |word: &Word| (word.is_stand_in() || word.is_name()) && !is_predicate(word);
    if is_lead_in(&clause[0]) && !has_verb && !repeats && opens_subject(resumed) {
        return false;
    }
    let Some(at) = clause.iter().position(|word| !is_lead_in(word)) else { return false };
    let subject = &clause[at..];
    if is_same_subject(subject, before) {
        return false;
    }
    match opening {
        Opening::Stop => true,
        _ if is_predicate(&subject[0]) => false,
        Opening::Link => true,
        // `The mayor and his deputy` is one subject, and `the plan and the budget on Monday` one object.
        // In `the old and rusty valve`, the subject is still to come.
        Opening::BareAnd => {
            let is_in_phrase = before.words.last().is_some_and(|word| DETERMINERS.has(&word.spelling));
            has_verb || repeats || start > 1 && !is_lead_in(resumed) && !is_in_phrase
        }
    }
}

/// The same where only a comma or a dash opens the other clause: `sales rose 5%, costs rose 40%`.
fn is_spliced(before: &Piece, gap: &Words) -> bool {
    let Some(pause) = gap.list.iter().rposition(|word| word.pause_after != Pause::None) else { return false };
    let clause @ [first, .., last] = &gap.list[pause + 1..] else { return false };
    let is_joined = COORDINATORS.has(&first.spelling) || is_lead_in(first) || is_predicate(first);
    let repeats = before.words.last().is_some_and(|word| word.spelling == last.spelling);
    let has_verb = clause.iter().any(|word| AUXILIARIES.has(&word.spelling));
    gap.pause_before == Pause::None && !is_joined && (repeats || has_verb) && !is_same_subject(clause, before)
}

/// Where the clause that is open at the end of the gap begins, if that is inside the gap.
fn last_opening(gap: &Words) -> Option<(usize, Opening)> {
    let words = &gap.list;
    let pause_before = |at: usize| if at == 0 { gap.pause_before } else { words[at - 1].pause_after };
    let pauses = || (0..words.len()).filter(|&at| words[at].pause_after != Pause::None);
    let (first_pause, last_pause) = (pauses().next(), pauses().next_back());
    (0..=words.len()).rev().find_map(|at| {
        if pause_before(at) >= Pause::Semicolon {
            return Some((at, Opening::Stop));
        }
        let word = &words[at.checked_sub(1)?];
        let is_open = last_pause.is_none_or(|last| last < at);
        let follows_pause = pause_before(at - 1) != Pause::None;
        if COORDINATORS.has(&word.spelling) {
            let is_bare = !follows_pause && matches!(word.spelling.as_str(), "and" | "or");
            // The `and` of an aside, as in `, a lawyer and a judge,`, opens nothing.
            let is_in_aside = gap.pause_before != Pause::None || first_pause.is_some_and(|first| first < at);
            let opening = if is_bare { Opening::BareAnd } else { Opening::Link };
            return (is_open || follows_pause || !is_in_aside).then_some((at, opening));
        }
        // `after a long debate` is no clause if nothing of the first one has gone before it.
        let is_phrase = at == 1 && is_lead_in(word);
        // In `he met the clerk who signed it`, the subject is the word before.
        let is_relative = at > 1 && matches!(word.spelling.as_str(), "who" | "which");
        let start = if is_relative { at - 2 } else { at };
        (SUBORDINATORS.has(&word.spelling) && is_open && !is_phrase).then_some((start, Opening::Link))
    })
}

/// A preposition or an adverb, which may stand before a subject.
fn is_lead_in(word: &Word) -> bool {
    LEAD_INS.has(&word.spelling) || word.spelling.ends_with("ly") && !word.is_capitalised
}

fn is_predicate(word: &Word) -> bool {
    let is_participle = word.spelling.ends_with("ed") || word.spelling.ends_with("ing");
    AUXILIARIES.has(&word.spelling) || is_participle && !word.is_capitalised
}

/// Whether the words open with a pronoun, or name again what the piece has named.
fn is_same_subject(words: &[Word], piece: &Piece) -> bool {
    let is_pronoun = matches!(words[0].spelling.as_str(), "he" | "she" | "it" | "they");
    let subject = words.iter().take_while(|word| !is_predicate(word) && !is_lead_in(word));
    let named: Vec<_> = subject.map(|word| &word.spelling).collect();
    is_pronoun || !named.is_empty() && piece.words.iter().take(named.len()).map(|it| &it.spelling).eq(named)
}
