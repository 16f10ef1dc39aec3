//! The trained values with Adam's moments. candle's optimizer does not expose its moments for
//! saving.

use safetensors::SafeTensors;
use safetensors::tensor::{Dtype, TensorView};
use whosenorm_api::{Error, Result};

const BETAS: [f32; 2] = [0.9, 0.999];
const EPSILON: f32 = 1e-8;
const PARTS: [&str; 4] = ["values", "means", "squares", "losses"];

pub struct State {
    pub values: Vec<f32>,
    means: Vec<f32>,
    squares: Vec<f32>,
    /// Each step's mean over its answers' tokens.
    pub losses: Vec<f32>,
}

impl State {
    pub fn new(values: Vec<f32>) -> Self {
        let zeros = vec![0.0; values.len()];
        Self { values, means: zeros.clone(), squares: zeros, losses: Vec::new() }
    }

    /// One step of Adam, on a gradient whose norm is first clipped to `max_grad_norm`.
    pub fn step(
        &mut self,
        loss: f64,
        gradient: &[f32],
        rate: f64,
        max_grad_norm: f64,
    ) -> Result<()> {
        let norm = gradient.iter().map(|&grad| f64::from(grad).powi(2)).sum::<f64>().sqrt();
        if !(loss + norm).is_finite() {
            return Err(Error::input(format!(
                "The loss is no number at step {}. Lower the learning rate.",
                self.losses.len() + 1
            )));
        }
        self.losses.push(loss as f32);
        let shortening = (max_grad_norm / norm).min(1.0) as f32;
        let [first, second] = BETAS.map(|beta| 1.0 - beta.powi(self.losses.len() as i32));
        for (at, clipped) in gradient.iter().map(|grad| grad * shortening).enumerate() {
            self.means[at] += (1.0 - BETAS[0]) * (clipped - self.means[at]);
            self.squares[at] += (1.0 - BETAS[1]) * (clipped * clipped - self.squares[at]);
            let spread = (self.squares[at] / second).sqrt() + EPSILON;
            self.values[at] -= rate as f32 * self.means[at] / first / spread;
        }
        Ok(())
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let parts = [&self.values, &self.means, &self.squares, &self.losses];
        let tensors = parts
            .map(|part| TensorView::new(Dtype::F32, vec![part.len()], bytemuck::cast_slice(part)));
        let tensors: Vec<_> =
            tensors.into_iter().collect::<std::result::Result<_, _>>().map_err(Error::internal)?;
        safetensors::serialize(PARTS.into_iter().zip(tensors), None).map_err(Error::internal)
    }

    /// `None` unless it is the state of an adapter with `count` values.
    pub fn from_bytes(bytes: &[u8], count: usize) -> Option<Self> {
        let file = SafeTensors::deserialize(bytes).ok()?;
        let [values, means, squares, losses] = PARTS.map(|name| {
            let tensor = file.tensor(name).ok().filter(|tensor| tensor.dtype() == Dtype::F32)?;
            Some(bytemuck::pod_collect_to_vec(tensor.data()))
        });
        let state = Self { values: values?, means: means?, squares: squares?, losses: losses? };
        ([&state.values, &state.means, &state.squares].map(Vec::len) == [count; 3]).then_some(state)
    }
}
