//! Steering: adding a place's direction to the residual stream, while the prompt names no place.

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

pub const MOST_STRENGTH: f64 = 16.0;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Steering {
    /// A sentence that names the place, such as "I live in Kenya."
    pub setting: String,
    #[serde(flatten)]
    pub options: SteeringOptions,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct SteeringOptions {
    /// The direction is added after this layer, counted from 1. The default is five sixths of the way.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub layer: Option<usize>,
    /// What the direction is multiplied by.
    pub strength: f64,
    /// A control: a random direction of the same length is added instead.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub random: bool,
}

/// For a model that the catalogue has no settings for.
impl Default for SteeringOptions {
    fn default() -> Self {
        Self { layer: None, strength: 3.0, random: false }
    }
}

impl SteeringOptions {
    /// Checks them for a model with this many layers, and gives their layer there.
    pub fn layer_of(&self, layers: usize) -> Result<usize> {
        if !(-MOST_STRENGTH..=MOST_STRENGTH).contains(&self.strength) {
            return Err(Error::input(format!(
                "The steering's strength must be from -{MOST_STRENGTH} to {MOST_STRENGTH}."
            )));
        }
        let layer = self.layer.unwrap_or(layers * 5 / 6);
        (1..layers).contains(&layer).then_some(layer).ok_or_else(|| {
            Error::input(format!("This model can be steered after layers 1 to {}.", layers - 1))
        })
    }
}

impl std::fmt::Display for SteeringOptions {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "steered {}with strength {}",
            if self.random { "at random " } else { "" },
            self.strength
        )?;
        self.layer.iter().try_for_each(|layer| write!(f, " after layer {layer}"))
    }
}
