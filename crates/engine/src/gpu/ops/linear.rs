use whosenorm_model::graph::{Activation, Epilogue, Linear};

use super::{activate, by_quad};
use crate::gpu::commands::Activations;
use crate::gpu::kernel::Kernel;
use crate::gpu::matmul::Combine;
use crate::gpu::pass::Pass;

pub fn record(pass: &mut Pass, op: &Linear) {
    let output = pass.activations(op.output);
    match op.epilogue {
        Epilogue::Store => multiply(pass, op, output, Combine::Replace(1.0)),
        Epilogue::Add(scale) => multiply(pass, op, output, Combine::Add(scale)),
        // LoRA must be added to the gate and up projections before the activation combines them.
        Epilogue::Gated(activation) if pass.weights.lora.contains_key(&op.matrices[0]) => {
            let paired =
                Activations { values: &pass.tables.paired, width: 2 * output.width, ..output };
            multiply(pass, op, paired, Combine::Replace(1.0));
            gate(pass, paired, activation, output);
        }
        Epilogue::Gated(activation) => multiply_gated(pass, op, activation.coefficients()),
    }
}

pub fn gate(pass: &mut Pass, paired: Activations, activation: Activation, output: Activations) {
    let params = activate::Params { activation: activation.coefficients(), quads: output.quads() };
    let groups = by_quad(output.width, output.tokens);
    pass.commands.dispatch(Kernel::Gate, params, &[paired.values, output.values], groups, 0);
}

fn multiply(pass: &mut Pass, op: &Linear, output: Activations, combine: Combine) {
    let input = pass.activations(op.input);
    pass.commands.multiply(&pass.weights.matrices[&op.matrices[0]], input, output, combine);
    if let Some(lora) = pass.weights.lora.get(&op.matrices[0]) {
        let reduced = Activations { values: &pass.tables.reduced, width: lora.rank, ..input };
        let scale = if let Combine::Add(scale) = combine { scale } else { 1.0 };
        pass.commands.multiply(&lora.a, input, reduced, Combine::Replace(1.0));
        pass.commands.multiply(&lora.b, reduced, output, Combine::Add(scale));
    }
}

/// The gate and up projections share one dispatch, unless their formats or their size put them in
/// separate pieces.
fn multiply_gated(pass: &mut Pass, op: &Linear, activation: [f32; 2]) {
    let (input, output) = (pass.activations(op.input), pass.activations(op.output));
    for piece in &pass.weights.matrices[&op.matrices[0]].pieces {
        let (offset, combine) = match piece.rows.start.checked_sub(output.width) {
            Some(offset) => (offset, Combine::Gate(activation)),
            None if piece.rows.end > output.width => (0, Combine::Pair(activation)),
            None => (piece.rows.start, Combine::Replace(1.0)),
        };
        pass.commands.multiply_rows(piece, piece.rows.clone(), input, (output, offset), combine);
    }
}
