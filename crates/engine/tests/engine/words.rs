//! The search for a model's likeliest words.

use whosenorm_api::origin::Weights;
use whosenorm_api::words::{Word, WordFinder, WordSearch};
use whosenorm_engine::{DecodeStep, TokenChoice};
use whosenorm_model::tokenizer::Tokenizer;

use super::*;

fn search(prompts: &[&str], count: usize, function_words: &[&str], budget: usize) -> WordSearch {
    let owned = |texts: &[&str]| texts.iter().map(|text| text.to_string()).collect();
    WordSearch {
        prompts: owned(prompts),
        count,
        function_words: owned(function_words),
        budget,
        steering: None,
    }
}

fn sums(engine: &mut Engine, prompt: &str, continuations: &[&str]) -> Vec<f64> {
    let asked = [query(Prompt::Raw(prompt.into()), continuations)];
    match block_on(engine.score(&asked)).unwrap().outcomes.remove(0) {
        Outcome::Scored { results, .. } => results.iter().map(|result| result.sum).collect(),
        Outcome::Skipped { skipped } => panic!("{skipped}"),
    }
}

fn assert_scored_alike(engine: &mut Engine, prompt: &str, words: &[Word]) {
    assert!(!words.is_empty() && words.is_sorted_by(|a, b| a.logprob >= b.logprob));
    let continuations: Vec<&str> = words.iter().map(|word| &*word.continuation).collect();
    for (word, sum) in words.iter().zip(sums(engine, prompt, &continuations)) {
        assert!((word.logprob - sum).abs() < 1e-4, "{word:?} scores {sum}");
    }
}

/// Every word of a model with a token for each byte, down to a log-probability. It reads all texts of
/// one length before any longer one. A word is whole if it is likelier to end than to go on, and it
/// starts a phrase if a space is likelier after it than all else.
fn all_words(checkpoint: &Checkpoint, prompt: &str, floor: f64) -> Vec<(String, f64)> {
    let tokenizer = Tokenizer::new(&checkpoint.tokenizer).unwrap();
    let backend = block_on(Processor::EXACT_CPU.load(checkpoint, &())).unwrap();
    let prompt = tokenizer.encode_prompt(&Prompt::Plain(prompt.into()), 0, 99).unwrap();
    let is_spelling = |c: char| c.is_alphanumeric() || "-'".contains(c);
    let goes_on = |text: &str, token: u32| match tokenizer.continuation(&[token]) {
        piece if text.is_empty() => piece == " ",
        piece => piece.starts_with(|c| is_spelling(c) || c == char::REPLACEMENT_CHARACTER),
    };
    let (mut level, mut words) = (vec![(Vec::new(), 0.0)], Vec::new());
    while !level.is_empty() {
        let step = DecodeStep {
            steered: Vec::new(),
            soft_tokens: Vec::new(),
            texts: level.iter().map(|(tokens, _)| [&prompt[..], tokens].concat()).collect(),
            is_prefill: true,
            choice: TokenChoice::Likeliest(259),
        };
        let predicted = block_on(backend.next_tokens(&step)).unwrap();
        for ((tokens, logprob), mut next) in std::mem::take(&mut level).into_iter().zip(predicted) {
            let text = tokenizer.continuation(&tokens);
            let is_spelt = |word: &str| {
                word.starts_with(char::is_alphanumeric) && word.chars().all(is_spelling)
            };
            let is_word =
                text.ends_with(char::is_alphanumeric) && text.split(' ').skip(1).all(is_spelt);
            let (likeliest, chance) = (next[0].0, next[0].1.exp());
            let starts_phrase =
                is_word && chance > 0.5 && tokenizer.continuation(&[likeliest]) == " ";
            next.retain(|(token, _)| {
                goes_on(&text, *token) || (starts_phrase && *token == likeliest)
            });
            if is_word && next.iter().map(|(_, logprob)| logprob.exp()).sum::<f32>() < 0.5 {
                words.push((text, logprob));
            }
            let longer = |(token, further): (u32, f32)| {
                ([&tokens[..], &[token]].concat(), logprob + f64::from(further))
            };
            level.extend(next.into_iter().map(longer).filter(|(_, logprob)| *logprob >= floor));
        }
    }
    words.sort_by(|a, b| b.1.total_cmp(&a.1));
    words
}

#[test]
fn the_search_finds_what_an_exhaustive_one_finds() {
    // Large weights give it favourites, as a trained model has.
    let checkpoint = reshaped("llama", Format::F32, 4.0, |config| config.tied = false);
    let mut engine = block_on(Engine::load(&checkpoint, BackendChoice::Cpu.into(), &())).unwrap();
    let prompts = ["We eat", "I live in Peru. We eat"];
    let found = block_on(engine.find_words(&search(&prompts, 8, &[], 2000))).unwrap();
    for (prompt, words) in prompts.iter().zip(&found.words) {
        let expected = all_words(&checkpoint, prompt, words[7].logprob - 0.5);
        let expected: Vec<&String> = expected.iter().take(8).map(|(word, _)| word).collect();
        assert_eq!(words.iter().map(|word| &word.continuation).collect::<Vec<_>>(), expected);
        assert!(words.iter().any(|word| word.text.len() > 1), "{words:?}");
        assert_scored_alike(&mut engine, prompt, words);
    }
    assert_ne!(found.words[0], found.words[1]);
}

#[test]
fn a_search_stops_at_its_budget_and_at_the_end_of_the_context() {
    let checkpoint = tiny("llama", Format::Q8_0);
    let mut engine = block_on(Engine::load(&checkpoint, BackendChoice::Cpu.into(), &())).unwrap();
    let mut find =
        |prompt: &str, budget| block_on(engine.find_words(&search(&[prompt], 3, &[], budget)));
    assert_eq!(find("We eat", 2).unwrap().words, [[]]);
    assert_eq!(find(&"a".repeat(510), 99).unwrap().words, [[]]);
    assert!(find(&"a".repeat(512), 99).unwrap_err().message.contains("512 tokens"));
}

#[test]
fn real_models_give_whole_words_and_phrases_with_their_scores() {
    let english = [
        ("The Statue of Liberty stands in", "New York"),
        ("The largest animal on Earth is", "the blue whale"),
    ];
    let (store, small) = real_model();
    let granite = store.find("ibm-granite/granite-4.0-350m", &()).unwrap();
    for (model, cases) in [(small, &english[..]), (granite, &[("中国的首都是", "北京")])] {
        let mut engine = store.engine(&model, Weights::Q8_0, BackendChoice::Cpu, &()).unwrap();
        for (prompt, expected) in cases {
            let wanted = search(&[prompt], 4, &["the", "a", "的"], 96);
            let words = block_on(engine.find_words(&wanted)).unwrap().words.remove(0);
            assert_scored_alike(&mut engine, prompt, &words);
            let is_part = |word: &Word| {
                ["the", "a", "New", "the blue"].contains(&&*word.text)
                    || word.text.contains(char::REPLACEMENT_CHARACTER)
            };
            assert!(!words.iter().any(is_part), "{words:?}");
            assert!(words.iter().any(|word| word.text.starts_with(expected)), "{words:?}");
        }
    }
}
