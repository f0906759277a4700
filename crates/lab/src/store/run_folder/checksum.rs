//! The checksum of an experiment. Stored folders hold it, so what it hashes must never change.

use std::path::Path;

use sha2::{Digest, Sha256};

use super::layout::INPUTS;
use crate::experiment::Experiment;
use rbmscope_core::dataset::hex;
use rbmscope_core::settings::{Key, SETTINGS, Setting, Value};

/// A shared setting is left out of the hash while it has the value listed here, even if its default has changed since.
/// List a new setting with the value at which it has no effect.
const LEFT_OUT: &str = "\
    epochs=1000.0 data.rows=\"auto\" data.test_rows=\"auto\" data.labels=false data.binarize=\"sample\" \
    data.separator=\"auto\" data.decimal=\"auto\" data.header=\"auto\" data.array=\"auto\" data.label_column=\"auto\" \
    data.skip_columns=\"auto\" data.first_index=\"auto\" data.width=\"auto\" data.height=\"auto\" data.transpose=false \
    data.low=\"auto\" data.high=\"auto\" data.per_column=false model.hidden=\"auto\" model.init=\"uniform\" \
    model.init_scale=1.0 model.label_units=\"binary\" mask.pattern=\"dense\" mask.neighbors=8 mask.density=0.5 \
    mask.rule=\"fixed\" mask.budget=0.25 mask.rate=\"auto\" mask.threshold=0.5 mask.hysteresis=0.0 \
    mask.schedule=\"constant\" mask.final_share=0.01 train.rate=0.01 train.steps=10 train.batch=5 train.sampler=\"cd\" \
    train.momentum=0.0 train.decay=0.0 train.schedule=\"constant\" train.final_share=0.01 train.average=0.0 \
    regularize.alpha=1.0 regularize.beta=0.0 measure.every=\"auto\" measure.nll_every=\"auto\" \
    measure.nll_points=\"auto\" measure.nll=\"auto\" data.validation_rows=0 model.bias_start=\"zero\" \
    mask.turnover=0.3 train.objective=\"generative\" train.generative_share=0.01 train.chains=\"auto\" \
    train.replicas=10 train.centering=false data.temperature=2.5 data.shuffle_pixels=false \
    mask.a=1.0 mask.b=1.0 mask.c=1.0 mask.returns=true mask.adjust_biases=true mask.every=\"auto\" \
    mask.thin_from=0.1 mask.thin_until=0.7 measure.mixing=false";

/// The same for the values that have spaces in them.
const FORMULAS_LEFT_OUT: [&str; 2] = ["mask.formula=\"dist <= 3\"", "mask.score=\"abs(w) * sd\""];

/// The data has a checksum of its own, which covers the types of its columns. Its files may move.
const OF_DATA: [Key; 5] = [
    Key::Source,
    Key::Test,
    Key::LabelFile,
    Key::TestLabelFile,
    Key::Columns,
];

/// These settings only affect how models are evaluated, so a folder may be resumed with other values for them.
const OF_JUDGING: [Key; 2] = [Key::Refine, Key::Accuracy];

/// Hashes everything that results depend on, except the data. Masks and models must be named by their content, as a run
/// folder's copies are.
pub fn of_experiment(experiment: &Experiment) -> String {
    with_extra(experiment, None)
}

/// Whether a stored checksum is this experiment's.
pub fn matches(experiment: &Experiment, stored: &str) -> bool {
    of_experiment(experiment) == stored
        || crate::migrations::results::was_refined(experiment, stored)
}

/// The checksum with one more shared `KEY=VALUE`.
pub fn with_extra(experiment: &Experiment, extra: Option<&str>) -> String {
    let mut experiment = experiment.clone();
    experiment.map_paths(|_, path| {
        format!(
            "{INPUTS}/{}",
            Path::new(path)
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
        )
    });
    let settings = experiment.shared_settings();
    let shared = SETTINGS
        .iter()
        .filter(|setting| !OF_DATA.contains(&setting.key) && !OF_JUDGING.contains(&setting.key))
        .filter_map(|setting| Some(assignment((setting, &settings.get(setting)?))))
        .filter(|assignment| {
            !LEFT_OUT
                .split(' ')
                .chain(FORMULAS_LEFT_OUT)
                .any(|left_out| left_out == assignment)
        })
        .chain(extra.map(str::to_owned));

    let mut hash = Sha256::new();
    hash.update(format!("{:?} {}\n", experiment.seeds, sorted(shared)));
    for arm in &experiment.arms {
        let from = arm
            .from
            .as_ref()
            .map(|fork| format!("{} {}", fork.arm, fork.epoch))
            .unwrap_or_default();
        hash.update(format!(
            "arm {} {from} {}\n",
            arm.id,
            sorted(arm.overrides.iter().map(assignment))
        ));
    }
    for change in &experiment.changes {
        let (arm, edit) = (change.arm.as_deref().unwrap_or_default(), &change.edit);
        let set = sorted(edit.set.iter().map(assignment));
        hash.update(format!(
            "change {} {arm} {set} {:?} {:?}\n",
            change.epoch, edit.add, edit.remove
        ));
    }
    hex(&hash.finalize())
}

fn assignment((setting, value): (&Setting, &Value)) -> String {
    format!("{}={value}", setting.key)
}

fn sorted(assignments: impl Iterator<Item = String>) -> String {
    let mut assignments: Vec<String> = assignments.collect();
    assignments.sort();
    assignments.join(";")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn checksum(text: &str) -> String {
        of_experiment(&Experiment::parse(&format!("format = 1\n{text}")).unwrap())
    }

    /// The expected checksums are those that the first release wrote. If this fails, stored folders no longer open:
    /// list a new setting in `LEFT_OUT`, and never alter what is expected here.
    #[test]
    fn checksums_are_those_of_the_first_release() {
        assert_eq!(
            checksum(""),
            "fde1e709147e8f9342e6efb19bc7f358ea56cd649541ae687360e3834d63d97b"
        );
        let every_kind_of_value = "seeds = [9, 4]\nepochs = 0.5\ndata = { rows = 20, label_column = 'it\"s \\ é' }\n\
            train = { rate = 1e-30, decay = 1e21, sampler = 'pcd' }\nregularize.beta = 'auto'\n\
            [[arm]]\nid = 'a'\nmask = { pattern = 'stencil', stencil = [[0, 1], [-2, 3]], rate = 'auto' }\n\
            [[arm]]\nid = 'b'\nfrom = { arm = 'a', epoch = 0.25 }\ntrain.steps = 10\n\
            [[change]]\nepoch = 0.3\nlinks = { add = [[1, 2]], remove = [[3, 3], [2, 0]] }\nmask.threshold = 1";
        assert_eq!(
            checksum(every_kind_of_value),
            "0cd57a38cae45c1b7635157dc7c13868e5c664c4fb3aae5b348a666aab020d8a"
        );
    }
}
