//! One training step from top to bottom, in plain code. Read this file first to see what training computes.
//!
//! [`Trainer::step`](super::Trainer::step) computes the same with tuned kernels, and a test holds the two equal. This
//! version covers binary units, CD and persistent CD, momentum, weight decay, centering, and a fixed mask or NCG.
//!
//! Shapes are given in brackets: `B` rows in the batch, `X` visible units and `H` hidden units.

use ndarray::{Array1, Array2, Axis, Zip};

use crate::kernel::{RandomStream, sigmoid};
use crate::mask::RuleName;
use crate::settings::{SamplerName, Settings};

/// Everything that a step reads and alters.
#[derive(Clone, Debug)]
pub struct PlainModel {
    /// `W` (H, X). An absent link keeps its weight.
    pub weights: Array2<f64>,
    /// `A` (H, X). It is 1 where a link is present, and 0 elsewhere.
    pub mask: Array2<f64>,
    /// `S` (H, X). Only NCG uses these strengths.
    pub strengths: Array2<f64>,
    /// `d` (X).
    pub visible_bias: Array1<f64>,
    /// `b` (H).
    pub hidden_bias: Array1<f64>,
    /// The last change of `W`, `d` and `b`, for momentum.
    pub velocity: (Array2<f64>, Array1<f64>, Array1<f64>),
    /// Where the chains of the last step ended (B, X).
    pub chains: Option<Array2<f64>>,
    /// `ν` (H), each hidden unit's recent mean activity, for centering.
    pub hidden_mean: Option<Array1<f64>>,
}

/// Trains `model` on the batch `x` (B, X). `visible_mean` (X) is `μ`, the mean of all training rows.
pub fn step(
    model: &mut PlainModel,
    x: &Array2<f64>,
    visible_mean: &Array1<f64>,
    settings: &Settings,
    random: RandomStream,
) {
    // 1. Only the links that are present act.
    let acting = &model.weights * &model.mask; // (H, X)
    let hidden_given = |x: &Array2<f64>| (x.dot(&acting.t()) + &model.hidden_bias).mapv(sigmoid);
    let visible_given = |h: &Array2<f64>| (h.dot(&acting) + &model.visible_bias).mapv(sigmoid);

    // 2. The positive phase: how active each hidden unit is on the data.
    let p = hidden_given(x); // (B, H)

    // 3. The negative phase: k Gibbs steps, from the data or from where the last chains ended.
    let mut chains = match (settings.sampler, &model.chains) {
        (SamplerName::Pcd, Some(chains)) => chains.clone(),
        _ => x.clone(),
    }; // (B, X)
    for step in 0..settings.steps as u64 {
        let h = sample(&hidden_given(&chains), random.branch(2 * step)); // (B, H)
        chains = sample(&visible_given(&h), random.branch(2 * step + 1)); // (B, X)
    }
    let chain_p = hidden_given(&chains); // (B, H)

    // 4. The gradient of the log-likelihood is the positive phase less the negative phase.
    let mut gradient = (p.t().dot(x) - chain_p.t().dot(&chains)) / x.nrows() as f64; // (H, X)
    let mut visible_gradient = mean(x) - mean(&chains); // (X)
    let mut hidden_gradient = mean(&p) - mean(&chain_p); // (H)
    model.chains = Some(chains);

    // 5. Centering takes each unit's mean out of the gradient, and the biases make up for that.
    if settings.centering {
        let hidden_mean = match &model.hidden_mean {
            Some(before) => before + 0.01 * (mean(&p) - before),
            None => mean(&p),
        };
        gradient -=
            &(outer(&hidden_mean, &visible_gradient) + outer(&hidden_gradient, visible_mean));
        let acting_gradient = &gradient * &model.mask; // (H, X)
        visible_gradient -= &hidden_mean.dot(&acting_gradient);
        hidden_gradient -= &acting_gradient.dot(visible_mean);
        model.hidden_mean = Some(hidden_mean);
    }

    // 6. NCG moves the strength of every link, present or not. It uses the weights from before the update.
    model.strengths += &(settings.mask_rate() * &gradient * &model.weights);
    model
        .strengths
        .mapv_inplace(|strength| strength.clamp(0.0, 1.0));

    // 7. The parameters follow their gradients. An absent link does not learn.
    let (rate, momentum) = (settings.rate, settings.momentum);
    let (of_weights, of_visible, of_hidden) = &mut model.velocity;
    *of_weights = (momentum * &*of_weights + rate * (gradient - settings.decay * &model.weights))
        * &model.mask;
    *of_visible = momentum * &*of_visible + rate * visible_gradient;
    *of_hidden = momentum * &*of_hidden + rate * hidden_gradient;
    model.weights += &*of_weights;
    model.visible_bias += &*of_visible;
    model.hidden_bias += &*of_hidden;

    // 8. Under NCG, a link is present while its strength is at least the threshold.
    if settings.rule == RuleName::Ncg {
        model.mask = model
            .strengths
            .mapv(|strength| f64::from(strength >= settings.threshold));
    }
}

/// Turns each unit on with its probability. A unit's random number follows from its row and its column.
fn sample(probabilities: &Array2<f64>, random: RandomStream) -> Array2<f64> {
    Zip::indexed(probabilities).map_collect(|(row, unit), &p| f64::from(random.draw(row, unit) < p))
}

fn mean(rows: &Array2<f64>) -> Array1<f64> {
    rows.sum_axis(Axis(0)) / rows.nrows() as f64
}

fn outer(column: &Array1<f64>, row: &Array1<f64>) -> Array2<f64> {
    Array2::from_shape_fn((column.len(), row.len()), |(i, j)| column[i] * row[j])
}
