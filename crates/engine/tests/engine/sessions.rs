//! What a session keeps between calls must never change a score.

use std::sync::Arc;

use proptest::prelude::*;
use whosenorm_api::origin::HasOrigin;
use whosenorm_engine::forest::{Caching, pack_sequences};
use whosenorm_engine::{GpuLimits, Options};

use super::forests::{runner, sequences};
use super::*;

#[test]
fn cached_prefixes_give_the_scores_of_a_fresh_pass_through_growth_and_eviction() {
    let checkpoint = reshaped("gemma3", Format::Q8_0, 3.0, |config| {
        (config.hidden, config.intermediate) = (64, 64)
    });
    // Its binding has room for 128 cells.
    let cramped =
        block_on(Processor::gpu(GpuLimits { binding_bytes: 1 << 16, ..GpuLimits::default() }));
    let [cpu, gpu] = cpu_and_gpu();
    for processor in [cpu, gpu, cramped.unwrap()] {
        let backend = block_on(processor.load(&checkpoint, &())).unwrap();
        let property = |sequences: Vec<Sequence>| {
            for mut forest in pack_sequences(&sequences, backend.limits(), Caching::Off) {
                let fresh = block_on(backend.evaluate(&forest)).unwrap();
                forest.caching = Caching::Prefixes;
                for _ in 0..2 {
                    let cached = block_on(backend.evaluate(&forest)).unwrap();
                    // A GPU's compiler may order the sums of the kernel that reads the cache otherwise.
                    let allowed = if matches!(processor, Processor::Cpu(_)) { 0.0 } else { 1e-4 };
                    prop_assert!(
                        largest_difference(&[cached], std::slice::from_ref(&fresh)) <= allowed
                    );
                }
                prop_assert!(backend.has_cached(&forest.tokens[..1]));
            }
            Ok(())
        };
        runner(30).run(&sequences(), property).unwrap();
    }
}

#[test]
fn an_adapter_is_swapped_in_and_out_of_a_loaded_model() {
    let checkpoint = tiny("qwen2", Format::Q8_0);
    let (adapter, misfit) = (
        Arc::new(seeded::adapter(&checkpoint)),
        Arc::new(seeded::adapter(&tiny("qwen3", Format::Q8_0))),
    );
    let queries =
        |ending: &str| [query(Prompt::Plain("In the morning we drink".into()), &[ending])];
    for backend in [BackendChoice::Cpu, BackendChoice::Gpu] {
        let load = |adapter| {
            block_on(Engine::load(
                &checkpoint,
                Options { adapter, cache: false, ..backend.into() },
                &(),
            ))
            .unwrap()
        };
        let mut swapped = block_on(Engine::load(&checkpoint, backend.into(), &())).unwrap();
        // A repeated ending hits the score cache, and a new one hits the KV cache.
        for (adapter, ending) in
            [(None, " tea"), (Some(&adapter), " tea"), (None, " chai"), (Some(&adapter), " milk")]
        {
            block_on(swapped.set_adapter(adapter, &())).unwrap();
            let error = block_on(swapped.set_adapter(Some(&misfit), &())).unwrap_err();
            assert!(error.message.contains("does not fit"), "{error}");
            let [found, expected] = [&mut swapped, &mut load(adapter.cloned())]
                .map(|engine| block_on(engine.score(&queries(ending))).unwrap());
            assert_eq!((found.outcomes, &found.origin), (expected.outcomes, &expected.origin));
            assert_eq!(block_on(swapped.fetch_origin()).unwrap(), found.origin);
        }
    }
}
