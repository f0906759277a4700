use proptest::prelude::*;

use super::presets::PRESETS;
use super::*;
use rbmscope_core::mask::RuleName;
use rbmscope_core::settings::{PatternName, epoch_at, rows_at};

const FULL: &str = r#"
format = 1
name = "A \"quoted\" name"
seeds = [3, 7]
epochs = 50
[train]
rate = 1
[[arm]]
name = "NCG from 10 %"
mask = { pattern = "Random", rule = "ncg", rate = "auto" }
[[arm]]
name = "NCG from 10 %"
from = { arm = "ncg-from-10", epoch = 3.5 }
mask.stencil = [[0, 0], [-1, 2]]
[[change]]
epoch = 20
arm = "ncg-from-10"
train.rate = 1e-30
links.add = [[1, 2]]
"#;

fn fault(body: &str) -> String {
    Experiment::parse(&format!("format = 1\n{body}"))
        .unwrap_err()
        .to_string()
}

#[test]
fn the_format_alone_gives_the_defaults() {
    let experiment = Experiment::parse("format = 1").unwrap();
    let settings = experiment.shared_settings();
    assert_eq!(
        (experiment.arms[0].id.as_str(), experiment.seeds.as_slice()),
        ("main", [0].as_slice())
    );
    assert_eq!(
        (
            settings.source.as_str(),
            settings.epochs,
            settings.steps,
            settings.batch
        ),
        ("bas4", 1000.0, 10, 5)
    );
    assert_eq!(
        (
            settings.mask_rate(),
            settings.hidden_for(16),
            settings.hidden_for(784)
        ),
        (0.05, 16, 500)
    );
}

#[test]
fn what_is_written_reads_back() {
    for text in PRESETS.iter().map(|preset| preset.text).chain([FULL]) {
        let experiment = Experiment::parse(text).unwrap();
        let again = Experiment::parse(&experiment.to_string()).unwrap();
        assert_eq!(again.shared_settings(), experiment.shared_settings());
        assert_eq!(
            Experiment {
                shared: experiment.shared.clone(),
                ..again
            },
            experiment
        );
    }
}

#[test]
fn ids_come_from_names_and_never_collide() {
    let ids = |text: &str| {
        Experiment::parse(text)
            .unwrap()
            .arms
            .into_iter()
            .map(|arm| arm.id)
            .collect::<Vec<_>>()
    };
    assert_eq!(ids(FULL), ["ncg-from-10", "ncg-from-10-2"]);
    assert_eq!(
        ids("format = 1\n[[arm]]\nname = 'A'\n[[arm]]\nid = 'a'\n[[arm]]\nname = '../密'"),
        ["a-2", "a", "arm"]
    );
}

#[test]
fn letter_case_and_line_ends_do_not_matter() {
    let typed = Experiment::parse(
        "\u{feff}Format = 1\r\n\r\n[Data]\r\nSource = 'MNIST'\r\n[TRAIN]\r\nsteps = 2.0\r\n",
    )
    .unwrap();
    assert_eq!(
        typed,
        Experiment::parse("format = 1\ndata.source = 'mnist'\ntrain.steps = 2").unwrap()
    );
}

#[test]
fn faults_name_the_line_the_key_and_what_is_allowed() {
    for (body, words) in [
        (
            "[train]\nrat = 1",
            ["line 3", "`train.rat`", "Did you mean `train.rate`"],
        ),
        (
            "[train]\nrate = -1",
            ["line 3", "`train.rate`", "from 0 up"],
        ),
        (
            "[train]\nrate = nan",
            ["line 3", "`train.rate`", "from 0 up"],
        ),
        (
            "train.batch = 2.5",
            ["line 2", "`train.batch`", "whole number from 1"],
        ),
        (
            "mask.pattern = 'zigzag'",
            ["line 2", "`mask.pattern`", "\"spiral\""],
        ),
        ("mask.pattern = spiral", ["line 2", "mask.pattern", "TOML"]),
        ("seeds =\u{a0}2", ["line 2", "TOML", "no-break space"]),
        (
            "data.source = 'bas13'",
            ["line 2", "`data.source`", "bas12"],
        ),
        ("seeds = [1, 1]", ["line 2", "`seeds`", "different"]),
        (
            "[[arm]]\n\ndata.labels = true",
            ["line 4", "`data.labels`", "whole experiment"],
        ),
        ("[[arm]]\nid = '../up'", ["line 3", "`id`", "a-z"]),
        (
            "[[arm]]\nfrom = { arm = 'x', epoch = 1 }",
            ["line 3", "`from.arm`", "above"],
        ),
        ("[arm]\nname = 'x'", ["line 2", "`arm`", "[[arm]]"]),
        (
            "[[change]]\nepoch = 1\nmodel.hidden = 3",
            ["line 4", "`model.hidden`", "fresh start"],
        ),
        (
            "[[change]]\nepoch = 1\narm = 'nobody'",
            ["line 4", "`arm`", "(main)"],
        ),
        ("[[change]]\ntrain.rate = 1", ["line 2", "`epoch`", "needs"]),
        (
            "seeds = 6000\n[[arm]]\n[[arm]]",
            ["12000 runs", "`seeds`", "10000"],
        ),
    ] {
        let message = fault(body);
        assert!(words.iter().all(|word| message.contains(word)), "{message}");
    }
    assert!(
        Experiment::parse("format = 3\nnovelty = 1")
            .unwrap_err()
            .to_string()
            .contains("newer rbmscope")
    );
}

#[test]
fn set_alters_the_shared_settings_only() {
    let mut experiment = Experiment::parse(FULL).unwrap();
    for assignment in ["mask.pattern=line", "train.rate = 0.25", "seeds=2"] {
        experiment.set(assignment).unwrap();
    }
    let arm = experiment
        .shared_settings()
        .with(&experiment.arms[0].overrides);
    assert_eq!(
        (experiment.shared_settings().pattern, arm.pattern),
        (PatternName::Line, PatternName::Random)
    );
    assert_eq!((arm.rate, experiment.seeds), (0.25, vec![0, 1]));
}

#[test]
fn a_parent_stays_until_its_forks_are_gone() {
    let mut experiment = Experiment::parse(FULL).unwrap();
    let remove = |arm: &str| Revision::Remove {
        arm: arm.to_owned(),
    };
    experiment
        .revise(Revision::Duplicate {
            arm: "ncg-from-10".to_owned(),
        })
        .unwrap();
    assert!(experiment.revise(remove("ncg-from-10")).is_err());
    experiment
        .revise(Revision::All(vec![
            remove("ncg-from-10-2"),
            remove("ncg-from-10"),
        ]))
        .unwrap();
    assert_eq!(
        experiment
            .changes
            .iter()
            .map(|change| change.arm.as_deref())
            .collect::<Vec<_>>(),
        [Some("ncg-from-10-copy")]
    );
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..Default::default() })]

    #[test]
    fn epochs_and_rows_convert_without_loss(rows in 0..1_u64 << 42, per_epoch in 1..1_000_000_usize) {
        prop_assert_eq!(rows_at(epoch_at(rows, per_epoch), per_epoch), rows);
    }
}

#[test]
fn sweeps_make_an_arm_for_each_combination_with_its_forks_and_changes() {
    let experiment = Experiment::parse(
        "format = 1\nsweep.train.rate = [0.1, 1]\n\
         [[arm]]\nname = 'A'\nsweep.mask.rule = ['set', 'RigL']\n\
         [[arm]]\nname = 'Own'\ntrain.rate = 3\n\
         [[arm]]\nname = 'Fork'\nfrom = { arm = 'a', epoch = 2 }\n\
         [[change]]\nepoch = 1\narm = 'a'\ntrain.steps = 1",
    )
    .unwrap();
    let ids: Vec<&str> = experiment.arms.iter().map(|arm| arm.id.as_str()).collect();
    let of_a = [
        "a-rate-0-1-rule-set",
        "a-rate-0-1-rule-rigl",
        "a-rate-1-rule-set",
        "a-rate-1-rule-rigl",
    ];
    assert_eq!((&ids[..4], ids[4], ids.len()), (&of_a[..], "own", 9));
    assert_eq!(experiment.arms[1].name, "A, α 0.1, Rule RigL");
    let settings = Settings::default().with(&experiment.arms[3].overrides);
    assert_eq!((settings.rate, settings.rule), (1.0, RuleName::Rigl));
    let parents = experiment.arms[5..]
        .iter()
        .map(|arm| arm.from.as_ref().unwrap().arm.as_str());
    let changed = experiment
        .changes
        .iter()
        .map(|change| change.arm.as_deref().unwrap());
    assert!(parents.eq(of_a) && changed.eq(of_a));
    assert_eq!(
        Experiment::parse(&experiment.to_string()).unwrap().arms,
        experiment.arms
    );
}

#[test]
fn a_wrong_sweep_is_refused_with_its_line_and_cause() {
    let many = format!("{:?}", Vec::from_iter(1..=200));
    for (body, words) in [
        (
            "sweep.train.rate = 0.1",
            "line 2: `sweep.train.rate` must be a list",
        ),
        ("sweep.train.rate = []", "must be a list"),
        ("sweep.train.rate = [1, 1.0]", "different values"),
        (
            "sweep.train.rate = [1, -1]",
            "`train.rate` must be a number from 0",
        ),
        ("sweep.train.rat = [1]", "Did you mean `train.rate`?"),
        (
            "sweep.data.rows = [5, 9]",
            "the same for the whole experiment",
        ),
        (
            &format!("[sweep.train]\nsteps = {many}\nbatch = {many}"),
            "limit of 10000 arms",
        ),
    ] {
        assert!(fault(body).contains(words), "{}", fault(body));
    }
}

#[test]
fn the_sweeps_behind_the_results_never_lack_validation_rows() {
    let files: Vec<_> =
        std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/tuning"))
            .unwrap()
            .map(|file| file.unwrap().path())
            .collect();
    assert!(!files.is_empty());
    for file in files {
        let experiment = Experiment::parse(&std::fs::read_to_string(&file).unwrap()).unwrap();
        assert!(
            experiment.shared_settings().validation_rows > 0,
            "{}",
            file.display()
        );
    }
}
