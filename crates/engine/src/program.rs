//! What a backend does for one forest: the graph's ops, with the forest's steering and readout.

use std::borrow::Cow;
use std::ops::Range;

use whosenorm_api::speed::Step;
use whosenorm_model::graph::{Graph, Op, Value};

use crate::forest::Readout;
use crate::kv_cache::Batch;

pub enum Action<'a> {
    /// The log-probabilities of each output head go to the results.
    Run(Cow<'a, Op>),
    /// Adds the vector of one of the forest's steered roots to these computed rows.
    Steer { value: Value, rows: Range<usize>, root: usize },
    /// The value's rows go to the results.
    Read(Value),
}

impl Action<'_> {
    /// What a profile counts its time toward.
    pub fn step(&self) -> Step {
        if let Self::Run(op) = self { op.step() } else { Step::Norms }
    }
}

pub fn program<'a>(graph: &'a Graph, batch: &Batch) -> Vec<Action<'a>> {
    let (mut actions, mut done) = (Vec::new(), 0);
    let run = |ops: &'a [Op]| ops.iter().map(|op| Action::Run(Cow::Borrowed(op)));
    // The last layer has dropped the unscored rows, and is read by the graph's own head.
    for (number, layer) in (1..graph.layers.len()).zip(&graph.layers) {
        actions.extend(run(&graph.ops[done..layer.ops.end]));
        done = layer.ops.end;
        actions.extend(steering(batch, number, layer.output));
        let (ops, gathered) = graph.read_after(layer);
        let mut ops = ops.into_iter().map(|op| Action::Run(Cow::Owned(op)));
        match batch.forest.readout {
            Readout::EveryLayer => actions.extend(ops),
            Readout::Residual(wanted) if wanted == number => {
                actions.extend(ops.next().into_iter().chain([Action::Read(gathered)]));
                return actions;
            }
            _ => {}
        }
    }
    actions.extend(run(&graph.ops[done..]));
    actions
}

/// A tree's rows follow its root, which is left as it is.
fn steering<'a>(batch: &Batch, layer: usize, value: Value) -> impl Iterator<Item = Action<'a>> {
    let position = |row: u32| batch.computed.partition_point(|&other| other < row);
    let roots =
        batch.forest.steered.iter().enumerate().filter(move |(_, root)| root.layer == layer);
    roots.filter_map(move |(root, steered)| {
        let row = batch.forest.tokens.iter().position(|&token| token == steered.id)?;
        let rows = position(row as u32 + 1)..position(batch.forest.ends[row]);
        (!rows.is_empty()).then_some(Action::Steer { value, rows, root })
    })
}
