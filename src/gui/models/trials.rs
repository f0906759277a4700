//! The estimators' results for one model, as the window keeps them.

use rbmscope_core::dataset::hex;
use rbmscope_core::rbm::Rbm;
use rbmscope_lab::history::RunKey;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::estimators::Trial;

/// Estimates that started automatically are worth saving once they have taken this many seconds.
const SECONDS_WORTH_KEEPING: f64 = 60.0;

fn is_zero(count: &usize) -> bool {
    *count == 0
}

/// The results of the estimators for one model.
#[derive(Clone, Serialize, Deserialize)]
pub struct Estimates {
    pub run: RunKey,
    pub rows: u64,
    /// The number of the arm's changes that the model had been through.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub steps_applied: usize,
    /// A checksum of the parameters, which distinguishes the model from an edited one with the same rows seen.
    pub checksum: String,
    /// The arm, the seed and the epoch, in words.
    pub title: String,
    /// True if the user requested these estimates with the button.
    pub were_asked_for: bool,
    pub trials: Vec<Trial>,
}

impl Estimates {
    pub fn are_worth_keeping(&self) -> bool {
        let seconds: f64 = self.trials.iter().map(|trial| trial.seconds).sum();
        self.were_asked_for && !self.trials.is_empty() || seconds > SECONDS_WORTH_KEEPING
    }
}

pub fn checksum(rbm: &Rbm) -> String {
    let (weights, visible_bias, hidden_bias) = rbm.to_f64();
    let values = weights.iter().chain(&visible_bias).chain(&hidden_bias);
    let bytes: Vec<u8> = values.flat_map(|value| value.to_le_bytes()).collect();
    hex(&Sha256::digest(bytes)[..8])
}

impl Trial {
    /// False if the trial has an infinity or a NaN, which JSON cannot hold. A model that is about to diverge
    /// can give those.
    pub fn can_be_stored(&self) -> bool {
        serde_json::to_value(self)
            .and_then(serde_json::from_value::<Self>)
            .is_ok()
    }
}
