//! Splits text into words, each in one spelling whatever the keyboard.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::{decompose_compatible, is_combining_mark};

pub struct Word {
    /// In lower case and decomposed (NFKD), with letter variants merged.
    pub spelling: String,
    /// Where it stands in the text, in bytes.
    pub span: Range<usize>,
    /// A phrase does not run across a comma or a full stop.
    pub follows_punctuation: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Letter,
    /// A run of these is a loanword, and so a word of its own.
    Katakana,
    /// Of a script without spaces. Each counts as a word, so that a phrase matches anywhere.
    Unspaced,
    Mark,
    Invisible,
    Space,
    Punctuation,
}

fn kind_of(c: char) -> Kind {
    match c {
        '\u{ad}' | 'ـ' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' => Kind::Invisible,
        '\u{2060}'..='\u{2069}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' => Kind::Invisible,
        '-' | '‐' | '\'' | '’' | 'ʼ' | '・' => Kind::Space,
        '\n' => Kind::Punctuation,
        'ァ'..='ヺ' | 'ー' => Kind::Katakana,
        'ぁ'..='ゖ' | '々' | '\u{3400}'..='\u{9fff}' | '\u{20000}'..='\u{3ffff}' => {
            Kind::Unspaced
        }
        _ if is_combining_mark(c) => Kind::Mark,
        _ if c.is_alphanumeric() => Kind::Letter,
        _ if c.is_whitespace() => Kind::Space,
        _ => Kind::Punctuation,
    }
}

pub fn split(text: &str) -> Vec<Word> {
    let mut words: Vec<Word> = Vec::new();
    let mut previous = Kind::Punctuation;
    for (start, typed) in text.char_indices() {
        let end = start + typed.len_utf8();
        decompose_compatible(typed, |c| {
            let kind = kind_of(c);
            let in_word = !matches!(previous, Kind::Space | Kind::Punctuation);
            match kind {
                Kind::Invisible => return,
                Kind::Mark if !in_word => return,
                Kind::Space if !in_word => return,
                Kind::Space | Kind::Punctuation => return previous = kind,
                Kind::Mark => {}
                Kind::Letter | Kind::Katakana if kind == previous => {}
                Kind::Letter | Kind::Katakana | Kind::Unspaced => {
                    words.push(Word {
                        spelling: String::new(),
                        span: start..end,
                        follows_punctuation: previous == Kind::Punctuation,
                    });
                    previous = kind;
                }
            }
            if let Some(word) = words.last_mut() {
                word.span.end = end;
                c.to_lowercase().for_each(|c| spell(&mut word.spelling, c));
            }
        });
    }
    words
}

/// For a part of a word, which may begin with a vowel sign that `split` would drop.
pub fn spelling_of(affix: &str) -> String {
    let mut spelling = String::new();
    affix.nfkd().for_each(|c| spell(&mut spelling, c));
    spelling
}

fn spell(spelling: &mut String, c: char) {
    match c {
        // Greek stress moves as a word inflects.
        _ if is_accent(c) && spelling.ends_with(|c| matches!(c, 'α'..='ω')) => {}
        // Arabic vowel signs and hamza, and the Hindi nukta, are optional.
        '\u{64b}'..='\u{65f}' | '\u{670}' | '\u{93c}' => {}
        'ي' | 'ى' => spelling.push('ی'),
        'ك' => spelling.push('ک'),
        'ة' | 'ە' => spelling.push('ه'),
        '\u{901}' => spelling.push('\u{902}'),
        'ς' => spelling.push('σ'),
        'ß' => spelling.push_str("ss"),
        _ => spelling.push(c),
    }
}

fn is_accent(c: char) -> bool {
    matches!(c, '\u{300}'..='\u{36f}')
}

pub fn without_accents(spelling: &str) -> String {
    spelling.chars().filter(|&c| !is_accent(c)).collect()
}
