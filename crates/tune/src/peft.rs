//! An adapter as PEFT's two files.

use std::collections::BTreeSet;

use half::f16;
use safetensors::tensor::{Dtype, TensorView};
use serde_json::json;
use whosenorm_api::{Error, Result};
use whosenorm_model::adapter::{BASE_KEY, peft_names};
use whosenorm_model::training::LoraLayout;

use crate::plan::Plan;

/// The weights are in 16 bits, which halves a visitor's download.
pub fn files(layout: &LoraLayout, plan: &Plan, values: &[f32]) -> Result<[Vec<u8>; 2]> {
    let (settings, rank) = (&plan.settings, layout.shape.rank);
    let bytes: Vec<u8> =
        values.iter().flat_map(|&value| f16::from_f32(value).to_le_bytes()).collect();
    let mut tensors = Vec::new();
    for slot in layout.slots() {
        let shapes = [vec![rank, slot.a.len() / rank], vec![slot.b.len() / rank, rank]];
        for ((name, range), shape) in
            peft_names(&slot.matrix).into_iter().zip([&slot.a, &slot.b]).zip(shapes)
        {
            let view = TensorView::new(Dtype::F16, shape, &bytes[2 * range.start..2 * range.end]);
            tensors.push((name, view.map_err(Error::internal)?));
        }
    }
    let metadata = [(BASE_KEY.to_owned(), plan.model.source_sha256.clone())].into();
    let weights = safetensors::serialize(tensors, Some(metadata)).map_err(Error::internal)?;
    let modules: BTreeSet<_> =
        layout.slots().filter_map(|slot| slot.matrix.rsplit('.').nth(1)).collect();
    let config = json!({
        "peft_type": "LORA",
        "task_type": "CAUSAL_LM",
        "base_model_name_or_path": plan.model.name,
        "r": rank,
        "lora_alpha": settings.alpha,
        "lora_dropout": settings.dropout,
        "target_modules": modules,
        "bias": "none",
        "inference_mode": true,
    });
    Ok([format!("{config:#}\n").into(), weights])
}
