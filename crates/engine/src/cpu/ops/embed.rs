use whosenorm_model::graph::Embed;

use crate::cpu::pass::Pass;

pub fn run(pass: &mut Pass, op: &Embed) {
    pass.write(op.output, |pass, output| {
        let (table, mut embedding) = (&pass.weights.matrices[&op.table], Vec::new());
        for (row, token) in pass.batch.tokens().into_iter().enumerate() {
            if let Some(soft) = pass.batch.forest.soft_embedding(token) {
                output.set_token(row, soft.iter().copied());
                continue;
            }
            table.decode_rows(token as usize..token as usize + 1, &mut embedding);
            output.set_token(row, embedding.iter().map(|value| value * op.scale));
        }
    });
}
