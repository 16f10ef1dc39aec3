use whosenorm_model::graph::{Epilogue, Linear};

use super::activate::activated;
use crate::cpu::lanes::Lanes;
use crate::cpu::matmul::Task;
use crate::cpu::pass::Pass;
use crate::cpu::threads::for_each;

/// All of the op's matrices share one list of tasks, so the threads wait for each other only once.
pub fn run(pass: &mut Pass, op: &Linear) {
    pass.write(op.output, |pass, output| {
        let input = pass.input(op.input, &op.matrices, op.input_is_gated);
        let matrices = op.matrices.iter().map(|id| &pass.weights.matrices[id]);
        let (products, mut heights): (Vec<_>, Vec<_>) =
            matrices.map(|matrix| (matrix.times(&input), matrix.rows)).unzip();
        if let Epilogue::Gated(_) = op.epilogue {
            heights.truncate(1);
        }
        for_each(Task::all(output, &heights), |scratch, mut task| {
            let product = &products[task.matrix];
            match op.epilogue {
                Epilogue::Store => product.write(&mut task, scratch, replace),
                Epilogue::Add(scale) => product.write(
                    &mut task,
                    scratch,
                    #[inline(always)]
                    |sum, product| sum + product * Lanes::splat(scale),
                ),
                Epilogue::Gated(activation) => {
                    let coefficients = activation.coefficients();
                    product.write(&mut task, scratch, replace);
                    products[1].write(
                        &mut task,
                        scratch,
                        #[inline(always)]
                        |gate, up| activated(gate, coefficients) * up,
                    );
                }
            }
        });
    });
}

#[inline(always)]
fn replace(_: Lanes, product: Lanes) -> Lanes {
    product
}
