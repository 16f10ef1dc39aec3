use whosenorm_model::graph::{Epilogue, Linear};

use super::activate::activated;
use crate::cpu::lanes::Lanes;
use crate::cpu::pass::Pass;

pub fn run(pass: &mut Pass, op: &Linear) {
    pass.write(op.output, |pass, output| {
        let input = pass.input(op.input, &op.matrices, op.input_is_gated);
        let mut first_column = 0;
        for (at, id) in op.matrices.iter().enumerate() {
            let matrix = &pass.weights.matrices[id];
            let columns = first_column..first_column + matrix.rows;
            match op.epilogue {
                Epilogue::Add(scale) => matrix.apply(
                    0,
                    &input,
                    (output, columns),
                    #[inline(always)]
                    |sum, product| sum + product * Lanes::splat(scale),
                ),
                Epilogue::Gated(activation) if at == 1 => {
                    let coefficients = activation.coefficients();
                    matrix.apply(
                        0,
                        &input,
                        (output, 0..matrix.rows),
                        #[inline(always)]
                        |gate, up| activated(gate, coefficients) * up,
                    );
                }
                _ => matrix.apply(0, &input, (output, columns), replace),
            }
            first_column += matrix.rows;
        }
    });
}

#[inline(always)]
fn replace(_: Lanes, product: Lanes) -> Lanes {
    product
}
