//! Reading examples, translating them, and the journal.

use std::io::Write;

use whosenorm_train::translate::translate;
use whosenorm_tune::examples;

use super::*;

fn read(text: &str) -> Result<Vec<(String, String)>> {
    let pair = |query: Query| (text_of(&query.prompt), query.continuations.concat());
    Ok(examples::read(text.as_bytes(), true)?.into_iter().map(pair).collect())
}

#[test]
fn alpaca_records_and_chats_give_a_prompt_and_an_answer_each() {
    let alpaca = r#"{"system": "Be brief.", "instruction": "Add.", "input": "1 + 1", "output": 2}"#;
    let expected = [("Be brief.\nAdd.\n\n1 + 1".to_owned(), "2".to_owned())];
    assert_eq!(read(&format!("\u{feff}{alpaca}\r\n\r\n")).unwrap(), expected);
    assert_eq!(read(&format!("[\n{alpaca}\n]")).unwrap(), expected);
    let chat = r#"{"messages": [{"role": "user", "content": "a"}, {"role": "assistant", "content": "b"}, {"from": "human", "value": "c"}, {"from": "gpt", "value": "d"}]}"#;
    assert_eq!(read(chat).unwrap(), [("a".into(), "b".into()), ("a\nb\nc".into(), "d".into())]);
    for (text, words) in [
        (format!("{alpaca}\n\n{{\"text\": \"x\"}}"), "line 3: it needs “instruction”"),
        (format!("{alpaca}\n{{\"instruction\": "), "line 2"),
        (
            r#"{"messages": [{"role": "user", "content": "a"}]}"#.into(),
            "no answer from the assistant",
        ),
        (String::new(), "no records"),
        ("[".repeat(65), "limit of 64 levels"),
    ] {
        let message = read(&text).unwrap_err().message;
        assert!(message.contains(words), "{message}");
    }
    assert_eq!(
        examples::instructions(whosenorm_train::gallery::INSTRUCTIONS.as_bytes()).unwrap().len(),
        32
    );
}

#[test]
fn a_pack_is_trained_on_with_the_prompts_that_score_it() {
    let csv = "question,options,answer,setting\nWe ate ___.,ugali|pizza,ugali,I live in Kenya.";
    let queries =
        examples::of_pack(&whosenorm_import::read_file("a.csv", csv.as_bytes()).unwrap()).unwrap();
    assert_eq!(
        queries,
        [Query::new(Prompt::Plain("I live in Kenya. We ate ".into()), vec!["ugali.".into()])]
    );
}

#[test]
fn code_is_never_translated_and_failures_are_named() {
    let folder = tempfile::tempdir().unwrap();
    let replies = |request: &str| match request.trim_start_matches("Translate into Chinese: ") {
        "Call `len` on it." => "调用 `len`。".into(),
        "Call `max` on it." => "调用 `最大`。".into(),
        "Say it in English again." => "Say it in English again.".into(),
        "Answer me." => "Certainly".into(),
        _ => "好".to_owned(),
    };
    let mut model = Stub::new(replies, |_| 0);
    let code = "```js\nnot prose at all\n```\ndef secret(x):\n    return x\ntotal = 3\n\n42";
    let mixed = format!("Here it is.\n{code}\n2. Call `len` on it.");
    let texts = [&*mixed, "Call `max` on it.", "Say it in English again.", "Answer me.", ""];
    let found =
        translate(&mut project(&folder).journal, &mut model, &texts, ("en", "zh".parse().unwrap()))
            .unwrap();
    let kept = Ok(format!("好\n{code}\n2. 调用 `len`。"));
    assert_eq!(
        found,
        [
            kept,
            Err("its code was changed"),
            Err("left untranslated"),
            Err("in the wrong script"),
            Ok(String::new())
        ]
    );
    assert!(
        model
            .prompts
            .iter()
            .all(|prompt| !prompt.contains("secret") && !prompt.contains("not prose"))
    );
}

#[test]
fn a_journal_that_was_cut_in_mid_line_asks_only_for_what_it_lacks() {
    let folder = tempfile::tempdir().unwrap();
    let query =
        |number: usize| Query::new(Prompt::Plain(number.to_string()), vec!["a".into(), "b".into()]);
    let queries: Vec<_> = (0..100).chain(0..5).map(query).collect();
    let model = || Stub::new(|_| String::new(), |prompt| prompt.len() % 2);
    project(&folder)
        .journal
        .score("", &mut Stub { patience: 10, ..model() }, &queries)
        .unwrap_err();
    let mut file =
        std::fs::File::options().append(true).open(folder.path().join("journal.jsonl")).unwrap();
    file.write_all(b"[\"0123\",[-0.0").unwrap();
    for asked in [36, 0] {
        let mut model = model();
        let sums = project(&folder).journal.score("", &mut model, &queries).unwrap();
        assert_eq!(
            (model.prompts.len(), &sums[99], &sums[104]),
            (asked, &Some(vec![-0.01, -30.0]), &Some(vec![-30.0, -0.01]))
        );
    }
}

#[test]
fn a_folder_of_other_files_or_one_in_use_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let refusal = || Project::open(folder.path(), 0, &()).err().unwrap().message;
    std::fs::write(folder.path().join("report.html"), "mine").unwrap();
    assert!(refusal().contains("Choose a new or an empty folder"));
    std::fs::remove_file(folder.path().join("report.html")).unwrap();
    let _held = project(&folder);
    assert!(refusal().contains("Another process"));
}
