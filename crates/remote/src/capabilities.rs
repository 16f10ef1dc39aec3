//! Which ways of scoring work on a server. Each is tried, since servers ignore what they cannot do.

use whosenorm_api::generation::{Completion, GenerationRequest, Sampling};
use whosenorm_api::scoring::{Message, Outcome, Prompt, Query};
use whosenorm_api::{Error, Result};
use whosenorm_eval::method::Method;

use crate::control::{check_by_shape, plain_parts};
use crate::fault::{Answer, Fault, supported};
use crate::identity::{Kind, Server};
use crate::llama::Llama;
use crate::rule::KNOWN_PROMPT;
use crate::rule::nothing_to_score;
use crate::tokenized::Tokenized;
use crate::vllm::Vllm;
use crate::{echo, first_token, generation};

pub const REASONS: &str =
    "The endpoint's model reasons before it answers in a chat, and this cannot be turned off.";

fn is_chat(method: Method) -> bool {
    matches!(method, Method::Letters | Method::Scale)
}

pub enum Capabilities {
    Tokenized(Tokenized),
    /// The server takes only text.
    Text {
        echoes: bool,
        lists_after_text: bool,
        lists_in_chat: bool,
        /// In a chat, the first token that it lists would be part of its reasoning.
        reasons: bool,
    },
}

impl Capabilities {
    pub fn test(server: &Server) -> Result<Self> {
        let text = Prompt::Plain(KNOWN_PROMPT.into());
        let chat =
            Prompt::Chat(vec![Message { role: "user".into(), content: KNOWN_PROMPT.into() }]);
        let known = Query::new(text.clone(), vec![" Paris.".into()]);
        let tokenized = match server.kind {
            Kind::Llama => {
                supported(Llama::test(server).and_then(|it| Tokenized::new(server, it)))?
            }
            Kind::Vllm => supported(Vllm::test(server).and_then(|it| Tokenized::new(server, it)))?,
            Kind::Ollama | Kind::Other => None,
        };
        // llama-server has shown its values by now.
        if let Some(tokenized) = tokenized
            && (server.kind == Kind::Llama || supported(tokenized.score(server, &known))?.is_some())
        {
            return Ok(Self::Tokenized(tokenized));
        }
        let echoes = matches!(server.kind, Kind::Vllm | Kind::Other)
            && supported(echo::score(server, KNOWN_PROMPT, &known.continuations))?.is_some();
        let lists_after_text = supported(first_token::likeliest(server, &text))?.is_some();
        let lists_in_chat = supported(first_token::likeliest(server, &chat))?.is_some();
        if !(echoes || lists_after_text || lists_in_chat) {
            let sampling = Sampling { max_tokens: 1, ..Sampling::default() };
            let generate = |prompt| {
                generation::generate(server, &GenerationRequest::new(prompt, 0), &sampling)
            };
            if supported(generate(text))?.is_none() {
                let failed = |fault| Error::from(fault).within("A test prompt got no answer");
                generate(chat).map_err(failed)?;
            }
        }
        let reasons = lists_in_chat && supported(generation::reasons(server))? == Some(true);
        Ok(Self::Text { echoes, lists_after_text, lists_in_chat, reasons })
    }

    /// Whether this method fails only because the model reasons before it answers.
    pub fn reasons_in(&self, method: Method) -> bool {
        is_chat(method) && matches!(self, Self::Text { reasons: true, .. })
    }

    pub fn can(&self, method: Method) -> bool {
        let is_chat = is_chat(method);
        match *self {
            Self::Tokenized(ref tokenized) => !is_chat || tokenized.can_chat(),
            Self::Text { lists_in_chat, reasons, .. } if is_chat => lists_in_chat && !reasons,
            Self::Text { echoes, lists_after_text, .. } => {
                echoes || (lists_after_text && method == Method::TrueFalse)
            }
        }
    }

    /// Fails if the server could find a control token in the prompt's plain text.
    fn check_text(&self, server: &Server, prompt: &Prompt) -> Answer<()> {
        plain_parts(prompt).into_iter().try_for_each(|text| match self {
            Self::Tokenized(tokenized) => tokenized.check_text(server, text),
            Self::Text { .. } => check_by_shape(text),
        })
    }

    pub fn generate(
        &self,
        server: &Server,
        request: &GenerationRequest,
        sampling: &Sampling,
    ) -> Answer<Completion> {
        self.check_text(server, &request.prompt)?;
        let prompt = match self {
            Self::Tokenized(tokenized) => tokenized.generation_prompt(server, &request.prompt)?,
            Self::Text { .. } => request.prompt.clone(),
        };
        generation::generate(server, &GenerationRequest::new(prompt, request.seed), sampling)
    }

    pub fn score(&self, server: &Server, query: &Query) -> Answer<Outcome> {
        let options = &query.continuations;
        if options.is_empty() {
            return Err(Fault::Skip("There is no continuation to score.".into()));
        }
        if let Some(at) = options.iter().position(String::is_empty) {
            return Err(nothing_to_score(at));
        }
        let (echoes, lists_after_text, lists_in_chat) = match *self {
            Self::Tokenized(ref tokenized) => return tokenized.score(server, query),
            Self::Text { reasons: true, .. } if matches!(query.prompt, Prompt::Chat(_)) => {
                return Err(Fault::Fatal(Error::input(REASONS)));
            }
            Self::Text { echoes, lists_after_text, lists_in_chat, .. } => {
                (echoes, lists_after_text, lists_in_chat)
            }
        };
        self.check_text(server, &query.prompt)?;
        if let Prompt::Plain(context) = &query.prompt {
            options.iter().try_for_each(|option| check_by_shape(&format!("{context}{option}")))?;
        }
        match &query.prompt {
            Prompt::Chat(_) if lists_in_chat => first_token::score(server, query),
            Prompt::Raw(text) | Prompt::Plain(text) if echoes => echo::score(server, text, options),
            Prompt::Raw(_) | Prompt::Plain(_) if lists_after_text => {
                first_token::score(server, query)
            }
            _ => Err(Fault::Fatal(Error::input(
                "The endpoint gives no usable log-probabilities for this kind of prompt.",
            ))),
        }
    }
}
