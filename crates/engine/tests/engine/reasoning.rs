//! Chat templates that open a model's reasoning, whatever they are told.

use whosenorm_api::scoring::Message;
use whosenorm_model::tokenizer::{Tokenizer, TokenizerSpec};

use super::*;

#[test]
fn reasoning_that_a_template_opens_is_closed_before_the_answer() {
    let template =
        "{{ messages[0].content }}{% if add_generation_prompt %}{{ '>A<think>\\n' }}{% endif %}";
    let spec = TokenizerSpec {
        chat_template: Some(template.into()),
        ..tiny("qwen2", Format::Q8_0).tokenizer
    };
    let text = Tokenizer::new(&spec).unwrap();
    let chat = Prompt::Chat(vec![Message { role: "user".into(), content: "Tea?".into() }]);
    let closed = "Tea?>A<think>\n\n</think>\n\n";
    assert_eq!(text.encode_prompt(&chat, 0, 100).unwrap(), text.ids(closed).unwrap());
    assert_eq!(text.encode(&query(chat, &["Yes"]), 100).unwrap().prompt, closed);
}
