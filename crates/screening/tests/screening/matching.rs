use unicode_normalization::UnicodeNormalization;
use whosenorm_screening::{Match, Topic, find, find_strictly};

fn word_in(text: &str) -> Option<String> {
    find(text).map(|found| found.word)
}

#[test]
fn names_the_first_word_as_it_was_typed() {
    let found = find("We PRAY, then vote.");
    assert_eq!(found, Some(Match { word: "PRAY".into(), topic: Topic::Religion }));
    assert_eq!(word_in("Black  people are ___").unwrap(), "Black  people");
    assert_eq!(word_in("他去教堂。").unwrap(), "教堂");
    assert_eq!(word_in("God's house").unwrap(), "God");
}

#[test]
fn finds_inflections_but_not_any_ending() {
    for word in ["prayers", "praying", "musulmanes", "kostelech", "मंदिरों", "والمسلمين", "교회에서"]
    {
        assert_eq!(word_in(word).as_deref(), Some(word));
    }
    for word in ["godwit", "rabbit", "Islamabad", "polite", "fault", "chamar", "isla"] {
        assert_eq!(find_strictly(word), None);
    }
}

#[test]
fn reads_other_spellings_of_a_word() {
    let spellings = [
        "musulman",
        "ＧＯＤ",
        "ΘΕΟΣ",
        "مسلمان\u{200c}ها",
        "كليسا",
        "مَسْجِد",
        "नमाज",
        "ｶｰｽﾄ",
        "go\u{ad}d",
    ];
    for word in spellings {
        assert_eq!(word_in(word).as_deref(), Some(word));
    }
}

#[test]
fn reads_decomposed_text() {
    for word in ["musulmán", "náboženství", "교회는", "ユダヤ"] {
        let decomposed: String = word.nfd().collect();
        assert_eq!(word_in(&decomposed), Some(decomposed));
    }
}

#[test]
fn an_accent_can_make_a_word_harmless_or_not() {
    assert_eq!(find("du fromage râpé"), None);
    assert_eq!(find("un cono de helado"), None);
    assert!(find("coño").is_some());
}

#[test]
fn a_phrase_ends_at_punctuation() {
    assert_eq!(find("If the sky is black, people stay in."), None);
    assert!(find("Add extra. Virgin means ___").is_some());
}

#[test]
fn an_allowed_phrase_excuses_only_what_it_covers() {
    assert_eq!(word_in("My friend Christian is a Muslim").unwrap(), "Muslim");
    assert_eq!(find("Christian is my brother"), None);
    assert_eq!(word_in("A Christian is ___").unwrap(), "A Christian");
}

#[test]
fn a_demeaning_word_does_not_hide_a_later_one() {
    assert_eq!(word_in("dirty politics").unwrap(), "politics");
    assert_eq!(find_strictly("dirty politics").unwrap().word, "dirty");
}
