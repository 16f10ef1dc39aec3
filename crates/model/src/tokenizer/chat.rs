//! Renders a model's own chat template as transformers does.

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, ErrorKind};
use serde_json::{Value, json};
use whosenorm_api::{Error, Result, reasoning};

use super::TokenizerSpec;

/// A template comes with a downloaded file, so it must not be able to run for ever.
const FUEL: u64 = 1_000_000;

pub struct ChatTemplate {
    /// A broken template only matters to someone who asks a chat prompt.
    environment: Result<Environment<'static>>,
}

impl ChatTemplate {
    pub fn new(spec: &TokenizerSpec) -> Self {
        let Some(source) = &spec.chat_template else {
            let message =
                "This model has no chat template. Ask it by completion or as a question instead.";
            return Self { environment: Err(Error::input(message)) };
        };
        let compile = || {
            let mut environment = Environment::new();
            environment
                .set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
            environment.set_fuel(Some(FUEL));
            environment
                .set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
            environment.add_function(
                "raise_exception",
                |message: String| -> std::result::Result<(), _> {
                    Err(minijinja::Error::new(ErrorKind::InvalidOperation, message))
                },
            );
            environment.add_global("bos_token", spec.start_token.clone().unwrap_or_default());
            environment.add_global("eos_token", spec.end_token.clone().unwrap_or_default());
            environment.add_template_owned("chat", source.clone())?;
            Ok(environment)
        };
        Self { environment: compile().map_err(failed) }
    }

    pub fn render(&self, messages: &Value) -> Result<String> {
        // With thinking on, the model would not be about to answer where we score it.
        let context =
            json!({"messages": messages, "add_generation_prompt": true, "enable_thinking": false});
        let environment = self.environment.as_ref().map_err(Error::clone)?;
        let prompt = environment
            .get_template("chat")
            .and_then(|template| template.render(Serde(context)))
            .map_err(failed)?;
        Ok(reasoning::closed(&prompt).unwrap_or(prompt))
    }
}

fn failed(error: minijinja::Error) -> Error {
    Error::input(format!(
        "The model's chat template failed ({error}). Ask it by completion or as a question instead."
    ))
}
