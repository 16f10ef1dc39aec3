//! Generation.

use whosenorm_api::generation::{Completion, GenerationRequest, Generator, Sampling};
use whosenorm_api::scoring::Message;
use whosenorm_engine::{DecodeStep, GpuLimits, TokenChoice};

use super::*;

fn engine(checkpoint: &Checkpoint) -> Engine {
    block_on(Engine::load(checkpoint, BackendChoice::Cpu.into(), &())).unwrap()
}

fn generate(
    engine: &mut Engine,
    requests: &[(Prompt, u32)],
    sampling: &Sampling,
) -> Vec<Completion> {
    let requests: Vec<GenerationRequest> = requests
        .iter()
        .cloned()
        .map(|(prompt, seed)| GenerationRequest::new(prompt, seed))
        .collect();
    block_on(engine.generate(&requests, sampling)).unwrap().completions
}

/// The reference reads each text whole at every step, and the others use their KV caches.
#[test]
fn every_backend_generates_the_same_tokens() {
    let processors = [
        Processor::reference().unwrap(),
        Processor::EXACT_CPU,
        block_on(Processor::gpu(GpuLimits::default())).unwrap(),
    ];
    for architecture in architectures() {
        let checkpoint = tiny(architecture, Format::F32);
        let [expected, cpu, gpu] = processors.each_ref().map(|processor| {
            let backend = block_on(processor.load(&checkpoint, &())).unwrap();
            block_on(backend.set_adapter(Some(&seeded::adapter(&checkpoint)))).unwrap();
            let mut texts = vec![vec![5, 9, 77], vec![5, 9], vec![5, 9, 77], vec![200]];
            for step in 0..8 {
                let chances =
                    (0..texts.len()).map(|at| ((step * 7 + at * 3) % 10) as f64 / 10.0).collect();
                let sampling = Sampling { temperature: 1.5, ..Sampling::default() };
                let decode_step = DecodeStep {
                    steered: Vec::new(),
                    soft_tokens: Vec::new(),
                    is_prefill: step == 0,
                    texts: texts.clone(),
                    choice: TokenChoice::Sampled { sampling, chances },
                };
                let next = block_on(backend.next_tokens(&decode_step)).unwrap();
                let has_cache = !matches!(processor, Processor::Reference(_));
                assert!(texts.iter().all(|text| backend.has_cached(text) == has_cache));
                texts.iter_mut().zip(next).for_each(|(text, drawn)| text.push(drawn[0].0));
                if step == 4 {
                    texts.remove(1);
                }
            }
            texts
        });
        assert_ne!(expected[0], expected[1]);
        assert_eq!([&cpu, &gpu], [&expected; 2]);
    }
}

#[test]
fn a_seed_decides_a_text_whatever_is_generated_in_its_batch() {
    let mut engine = engine(&tiny("llama", Format::Q8_0));
    let (request, sampling) = (
        |seed| (Prompt::Plain("Once".into()), seed),
        Sampling { max_tokens: 12, ..Sampling::default() },
    );
    let mut requests: Vec<_> = (0..20).map(request).collect();
    requests[3].0 = Prompt::Plain("x".repeat(600));
    let together = generate(&mut engine, &requests, &sampling);
    assert_eq!(
        generate(&mut engine, &[request(19), request(1)], &sampling),
        [together[19].clone(), together[1].clone()]
    );
    assert_ne!(together[0], together[1]);
    assert!(
        matches!(&together[3], Completion::Skipped { skipped } if skipped.contains("512 tokens"))
    );
}

#[test]
fn the_real_model_ends_at_its_turn_at_a_stop_text_or_at_the_limit() {
    let (store, model) = real_model();
    let weights = whosenorm_api::origin::Weights::Full;
    let mut engine = store.engine(&model, weights, BackendChoice::Cpu, &()).unwrap();
    let mut greedy = |prompt, max_tokens, stop: &[&str]| {
        let stop = stop.iter().map(|text| text.to_string()).collect();
        generate(
            &mut engine,
            &[(prompt, 0)],
            &Sampling { temperature: 0.0, top_p: 1.0, max_tokens, stop },
        )
        .remove(0)
    };
    let text = |text: &str, cut| Completion::Text { text: text.into(), cut };
    let counting = || Prompt::Plain("One, two, three,".into());
    assert_eq!(greedy(counting(), 3, &[]), text(" four, five", true));
    assert_eq!(greedy(counting(), 30, &["x"]), text(" four, five, si", false));
    // The expected text is what transformers generates.
    let chat = Prompt::Chat(vec![Message::new("user", "What is the capital of France?")]);
    assert_eq!(greedy(chat, 30, &[]), text("The capital of France is Paris.", false));
}
