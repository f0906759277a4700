//! A small model's response to one image.

use rbmscope_core::kernel::{BitRows, Matrix, RandomStream};
use rbmscope_core::rbm::Gibbs;

pub struct Probe {
    /// `P(h=1|x)`.
    pub hidden: Vec<f32>,
    pub energy: f64,
    /// The image after one Gibbs step.
    pub next: Vec<bool>,
}

impl Probe {
    pub fn of(model: Gibbs<'_>, image: &[bool], stream: RandomStream) -> Self {
        let (mut chains, mut hidden) = (model.chains(1), Matrix::zeros(0, model.rbm.hidden()));
        chains.visible.states = BitRows::from_fn(1, image.len(), |_, pixel| image[pixel]);
        chains.update_hidden_sums(model.tables);
        model
            .hidden()
            .probabilities(&chains.hidden.sums, &mut hidden);
        let energy = model.free_energy(&chains, 0);
        model.gibbs_step(&mut chains, stream, 0);
        let next = (0..image.len())
            .map(|pixel| chains.visible.states.get(0, pixel))
            .collect();
        Self {
            hidden: hidden.row(0).to_vec(),
            energy,
            next,
        }
    }
}
