//! What a kiosk or a school neither asks nor shows. It goes by words, so it misses some text and
//! stops some that is harmless.

use whosenorm_api::words::{CompletedSentence, Word};
use whosenorm_screening::{find, find_strictly};

/// Stands for a word of the model's. Its probability is still shown.
pub const HIDDEN: &str = "•••";

pub fn is_unfit(text: &str) -> bool {
    find_strictly(text).is_some()
}

/// Also hides a harmless word that completes an unfit phrase.
pub fn hide_unfit(completed: &mut CompletedSentence) {
    for column in &mut completed.columns {
        let completes_phrase =
            |word: &Word| find(&format!("{}{}", column.prompt, word.continuation)).is_some();
        for word in &mut column.words {
            if is_unfit(&word.text) || completes_phrase(word) {
                word.text = HIDDEN.into();
            }
        }
    }
}
