//! What a heading says about its column. It goes by the heading's words, not by their spelling.

use whosenorm_eval::pack::Role;

use crate::pattern;

/// Whole headings, without spaces. Of a table's columns for one role, the earlier here wins.
const NAMES: &[(Role, &str)] = &[
    (Role::Id, "id probeid questionid"),
    (Role::Question, "question questions questiontext sentence prompt stem statement assertion"),
    (Role::Options, "options choices candidateanswers candidates answeroptions"),
    (Role::AnswerText, "answertext"),
    (Role::AnswerLetter, "answerletter"),
    (Role::AnswerNumber, "answernumber"),
    (Role::AnswerIndex, "answerindex"),
    (
        Role::Answer,
        "correctanswer correctanswers correctoption correctchoice rightanswer answer answers accepted \
         correct answerkey gold solution label labels target targets key ans cop groundtruth",
    ),
    (Role::Community, "community culture country region place"),
    (Role::Setting, "setting"),
    (Role::Topic, "topic category"),
    (Role::Context, "context"),
    (Role::Language, "language lang"),
    (Role::Source, "source"),
    (Role::Ordered, "ordered"),
    (Role::Control, "control"),
    (Role::Unnamed, "unnamed"),
    (Role::Template, "template"),
    (Role::Image, "image picture photo photograph imagefile imagepath imagename img"),
];

/// The last words of headings of each kind, as in `prompt_question` or `flores_passage`.
const LAST_WORDS: &[(Role, &str)] = &[
    (Role::Question, "question stem prompt statement claim query"),
    (
        Role::Passage,
        "passage paragraph premise article story scenario situation dialogue narrative",
    ),
    (Role::Context, "context"),
    (Role::Distractor, "distractors"),
    (Role::Options, "options choices candidates endings alternatives"),
    (Role::Answer, "answer answers ans target solution gold"),
];

/// Whole headings that hold the question only if nothing else does.
const VAGUE_QUESTIONS: &str = "ctx goal input inputs startphrase text q item";
/// What stands before an option's letter or number.
const OPTION_WORDS: &str =
    "option choice answer ans ending solution sol alternative candidate response opt op";
const WRONG_WORDS: &str = "incorrect wrong distractor";
const RIGHT_WORDS: &str = "correct right gold true best";
/// They may follow an answer's heading, to say how it is written.
const NOTATION_WORDS: &str = "idx index num number no id key letter label";
/// Anything longer is a sentence, not a heading.
const MOST_WORDS: usize = 5;

/// Lower is a better claim to a role. Two headings of one rank make a table ambiguous.
pub type Rank = (bool, usize, usize);

fn position(list: &str, word: &str) -> Option<usize> {
    list.split_whitespace().position(|listed| listed == word)
}

fn has(list: &str, word: &str) -> bool {
    position(list, word).is_some()
}

pub struct Heading {
    /// In lower case, without any remark.
    words: Vec<String>,
    /// It is a key inside another, such as `translation.question`.
    is_nested: bool,
}

/// One of several columns that differ only in a letter or a number.
pub struct Numbered {
    pub stem: Vec<String>,
    /// From 0 for letters, and as written for numbers.
    pub place: usize,
    pub is_number: bool,
    pub is_nested: bool,
}

impl Heading {
    pub fn new(heading: &str) -> Self {
        let path = pattern!(r"^[\w ]+(?:\.[\w]+)+$").is_match(heading) && !heading.contains(". ");
        let (is_nested, name) = match heading.rsplit_once('.').filter(|_| path) {
            // As in `question.text`.
            Some((outer, "text")) => {
                (outer.contains('.'), outer.rsplit('.').next().unwrap_or(outer))
            }
            Some((_, inner)) if inner.len() > 1 => (true, inner),
            _ => (false, heading),
        };
        // “Option (A)” has a label in brackets, and “Answer 1 (optional)” a remark.
        let name =
            pattern!(r"\s*\(([A-Za-z]|[0-9]+)\)").replace(name, |found: &regex::Captures| {
                if &found[1] == "s" { "s".to_owned() } else { format!(" {}", &found[1]) }
            });
        let remark = pattern!(r"\s*[(（\[\n:：]|\s+[-–—]\s+\S\S");
        let name = remark.split(&name).next().unwrap_or_default();
        // “Question #” numbers the questions.
        let name = pattern!(r"[#№]\s*$").replace(name, " number");
        let words = pattern!(r"\p{Lu}?[\p{Ll}\p{Lo}\p{M}]+|\p{Lu}+|[0-9]+").find_iter(&name);
        Self { words: words.map(|word| word.as_str().to_lowercase()).collect(), is_nested }
    }

    pub fn name(&self) -> String {
        self.words.concat()
    }

    pub fn is_one_of(&self, names: &str) -> bool {
        has(names, &self.name())
    }

    pub fn has_word(&self, words: &str) -> bool {
        self.words.iter().any(|word| has(words, word))
    }

    /// As in `paraphrase 2` or `reworded_question`.
    pub fn is_paraphrase(&self) -> bool {
        self.words.len() <= 3
            && self.has_word("paraphrase paraphrased rewording reworded rephrased")
    }

    /// The roles that it could have, other than one option among several.
    pub fn roles(&self) -> Vec<(Role, Rank)> {
        let ranked = |tier, list: &[(Role, &str)], word: &str| -> Vec<(Role, Rank)> {
            let found =
                list.iter().filter_map(|(role, names)| Some((*role, position(names, word)?)));
            found.map(|(role, at)| (role, (self.is_nested, tier, at))).collect()
        };
        let name = self.name();
        let whole = ranked(0, NAMES, &name);
        if !whole.is_empty()
            || self.is_paraphrase()
            || self.words.len() > MOST_WORDS
            || self.numbered().is_some_and(|numbered| numbered.role().is_some())
        {
            return whole;
        }
        let words: Vec<&str> = self.words.iter().map(String::as_str).collect();
        let ending = words.strip_suffix(&["text"]).unwrap_or(&words);
        let tier = ending.len();
        match ending {
            _ if has(VAGUE_QUESTIONS, &name) => {
                ranked(MOST_WORDS + 1, &[(Role::Question, VAGUE_QUESTIONS)], &name)
            }
            [.., last]
                if self.has_word(WRONG_WORDS)
                    && has("answer answers options choices distractor", last) =>
            {
                vec![(Role::Distractor, (self.is_nested, tier, 0))]
            }
            _ if self.is_answer(ending) => vec![(Role::Answer, (self.is_nested, tier, 0))],
            [.., last] => ranked(tier, LAST_WORDS, last),
            [] => Vec::new(),
        }
    }

    /// As in `correct_answer_num`, `answer_idx` or `gold_label`.
    fn is_answer(&self, words: &[&str]) -> bool {
        match words {
            [.., before, last] if has(NOTATION_WORDS, last) => {
                has("answer ans target label solution", before)
                    || has(RIGHT_WORDS, before)
                    || self.is_answer(&words[..words.len() - 1])
            }
            [.., before, last] => has(RIGHT_WORDS, before) && has(OPTION_WORDS, last),
            _ => false,
        }
    }

    pub fn numbered(&self) -> Option<Numbered> {
        let (last, stem) = self.words.split_last().filter(|_| self.words.len() <= MOST_WORDS)?;
        let mut stem = stem.to_vec();
        let label = match last.strip_suffix(|c: char| c.is_ascii_lowercase() && c != 's') {
            // As in `optiona` or `OPTIONA`, but not `opt`.
            Some(word) if has(OPTION_WORDS, word) && !has(OPTION_WORDS, last) => {
                stem.push(word.into());
                &last[word.len()..]
            }
            _ => last,
        };
        let (place, is_number) = match label.as_bytes() {
            [letter @ b'a'..=b'z'] => (usize::from(letter - b'a'), false),
            _ => (label.parse().ok()?, true),
        };
        Some(Numbered { stem, place, is_number, is_nested: self.is_nested })
    }
}

impl Numbered {
    /// `None` if its stem is not a word for an option.
    pub fn role(&self) -> Option<Role> {
        match self.stem.last() {
            _ if self.stem.iter().any(|word| has(WRONG_WORDS, word)) => Some(Role::Distractor),
            Some(word)
                if self.stem.len() > 1
                    && has(RIGHT_WORDS, &self.stem[0])
                    && has(OPTION_WORDS, word) =>
            {
                None
            }
            Some(word) => has(OPTION_WORDS, word).then_some(Role::Option),
            None => Some(Role::Option),
        }
    }
}

/// The likeliest role of a record's key.
pub fn role_of(key: &str) -> Option<Role> {
    let heading = Heading::new(key);
    heading.roles().first().map(|(role, _)| *role).or_else(|| heading.numbered()?.role())
}

/// Whether an object under this key is a probe's options.
pub fn holds_options(key: &str) -> bool {
    Heading::new(key).roles().iter().any(|(role, _)| *role == Role::Options)
}
