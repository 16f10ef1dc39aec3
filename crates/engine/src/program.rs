//! What a backend does for one forest: the graph's ops, with the forest's steering and readout.

use std::borrow::Cow;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use whosenorm_api::speed::{Step, StepTimes};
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

/// A part of a pass, which needs only the residual stream from the parts before it. Layers count from 0.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Part {
    /// The first layer comes with the embedding.
    Layers(Range<usize>),
    /// The last norm and the output head.
    Head,
    /// Reads the residual stream after this layer as the head does after the last.
    HeadAfter(usize),
    /// Gives the scored rows of the residual stream after this layer.
    RowsAfter(usize),
}

#[derive(Default, Serialize, Deserialize)]
pub struct PassOutput {
    /// For the next layer, row by row.
    #[serde(with = "whosenorm_api::packed")]
    pub(crate) residual: Vec<f32>,
    #[serde(with = "whosenorm_api::packed")]
    pub(crate) results: Vec<f32>,
    pub(crate) times: StepTimes,
}

pub fn program<'a>(graph: &'a Graph, batch: &Batch) -> Vec<Action<'a>> {
    let parts = Part::all(graph, batch.forest.readout);
    parts.iter().flat_map(|part| part.actions(graph, batch)).collect()
}

impl Part {
    pub fn all(graph: &Graph, readout: Readout) -> Vec<Self> {
        let layers = graph.layers.len().max(1);
        match readout {
            Readout::Last | Readout::Vocabulary => vec![Self::Layers(0..layers), Self::Head],
            Readout::Residual(number) => vec![Self::Layers(0..number), Self::RowsAfter(number - 1)],
            Readout::EveryLayer => (0..layers)
                .flat_map(|layer| [Self::Layers(layer..layer + 1), Self::HeadAfter(layer)])
                .take(2 * layers - 1)
                .chain([Self::Head])
                .collect(),
        }
    }

    pub fn actions<'a>(&self, graph: &'a Graph, batch: &Batch) -> Vec<Action<'a>> {
        let owned = |op| Action::Run(Cow::Owned(op));
        match *self {
            Self::Layers(ref layers) => (layers.clone())
                .flat_map(|layer| {
                    let ops = graph.ops[graph.ops_of(layer..layer + 1)].iter();
                    ops.map(|op| Action::Run(Cow::Borrowed(op)))
                        .chain(steering(graph, batch, layer))
                })
                .collect(),
            Self::Head => graph.ops[graph.head_ops()]
                .iter()
                .map(|op| Action::Run(Cow::Borrowed(op)))
                .collect(),
            Self::HeadAfter(layer) => {
                graph.read_after(&graph.layers[layer]).0.into_iter().map(owned).collect()
            }
            Self::RowsAfter(layer) => {
                let (ops, gathered) = graph.read_after(&graph.layers[layer]);
                ops.into_iter().take(1).map(owned).chain([Action::Read(gathered)]).collect()
            }
        }
    }

    /// The residual stream that it takes, unless it begins the pass.
    pub fn input(&self, graph: &Graph) -> Option<Value> {
        match *self {
            Self::Layers(Range { start, .. }) => (start > 0).then(|| graph.layers[start].input),
            Self::Head => graph.layers.last().map(|layer| layer.output),
            Self::HeadAfter(layer) | Self::RowsAfter(layer) => Some(graph.layers[layer].output),
        }
    }

    /// The residual stream that it changes for later parts.
    pub fn output(&self, graph: &Graph) -> Option<Value> {
        let Self::Layers(layers) = self else { return None };
        Some(graph.layers[layers.end - 1].output)
    }
}

/// A tree's rows follow its root, which is left as it is.
fn steering<'a>(graph: &Graph, batch: &Batch, layer: usize) -> impl Iterator<Item = Action<'a>> {
    let position = |row: u32| batch.computed.partition_point(|&other| other < row);
    let roots =
        batch.forest.steered.iter().enumerate().filter(move |(_, root)| root.layer == layer + 1);
    roots.filter_map(move |(root, steered)| {
        let row = batch.forest.tokens.iter().position(|&token| token == steered.id)?;
        let rows = position(row as u32 + 1)..position(batch.forest.ends[row]);
        (!rows.is_empty()).then(|| Action::Steer { value: graph.layers[layer].output, rows, root })
    })
}
