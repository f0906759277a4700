use std::sync::Arc;

use super::*;
use rbmscope_core::measure::Metric;
use rbmscope_core::train::Inputs;
use rbmscope_lab::history::Record;

const HEAD: &str = "format = 1\ntitle = 'T'\n[[step]]\ntitle = 'One'\nexperiment = \"\"\"format = 1\nepochs = 2\n[[arm]]\nid = 'a-b'\n\"\"\"\n";

#[test]
fn faults_name_the_step_and_the_cause() {
    for (rest, words) in [
        ("sya = ''", ["step 1", "sya"]),
        ("say = '{{ a'", ["step 1", "syntax"]),
        ("say = ''\nviews = ['plot']", ["step 1", "network"]),
        ("say = ''\narm = 'c'", ["`arm`", "a-b"]),
        ("say = ''\ntrain_to = 3", ["`train_to`", "2 epochs"]),
        (
            "say = ''\ncontrols = ['model.hidden']",
            ["model.hidden", "mid-run"],
        ),
        (
            "say = ''\n[[step.outcome]]\nwhen = 'true'\nsay = ''",
            ["last outcome", "`when`"],
        ),
        (
            "say = ''\n[[step.outcome]]\nanswer = 1\nsay = ''",
            ["`answer`", "`choices`"],
        ),
        (
            "say = ''\n[[step]]\ntitle = ''\nsay = ''\nexperiment = 'rase'",
            ["step 2", "no preset"],
        ),
        ("say = oops", ["line 10", "TOML"]),
    ] {
        let text = format!("{HEAD}{rest}");
        let message = Lesson::parse(&text).unwrap_err().to_string();
        assert!(
            file::has_steps(&text) && words.iter().all(|word| message.contains(word)),
            "{message}"
        );
    }
}

#[test]
fn letter_case_and_line_ends_do_not_matter() {
    let typed =
        format!("{HEAD}SAY = 'Hi'\nViews = ['NLL']\nArm = 'A-B'").replace("[[step]]", "[[Step]]");
    let lesson = Lesson::parse(&typed.replace('\n', "\r\n")).unwrap();
    assert_eq!(
        (lesson.steps[0].say.as_str(), lesson.views_of(0)),
        ("Hi", [View::Nll].as_slice())
    );
}

#[test]
fn the_first_outcome_that_holds_is_told_with_the_runs_own_numbers() {
    let outcomes = "[[step.outcome]]\nwhen = 'a_b.nll < entropy'\nsay = 'Impossible'\n\
        [[step.outcome]]\nsay = '{{ a_b.nll | digits(3) }} with {{ a_b.links }} links'";
    let lesson = Lesson::parse(&format!(
        "{HEAD}say = ''\n{outcomes}\n[[step]]\ntitle = ''\nsay = '{{{{ ab.nll }}}}'"
    ))
    .unwrap();
    let experiment = lesson.experiment_of(0, 3).unwrap();
    assert_eq!(experiment.seeds, [3]);
    let inputs = Inputs::new(Arc::new(
        rbmscope_data::load(&experiment.shared_settings(), &|_| true).unwrap(),
    ));
    let record = rbmscope_lab::runner::finish(Record::new(experiment, inputs).unwrap(), 1).unwrap();
    let facts = Facts::of(
        &record,
        &Facts::of_arms(&record),
        &StudentActivity::default(),
    );
    let nll = record
        .point_at(0, Metric::Nll, u64::MAX)
        .unwrap()
        .spread
        .mean;
    let told = lesson.steps[0]
        .read(&facts, true, None)
        .unwrap()
        .outcome
        .unwrap();
    assert_eq!(
        (told.say, told.is_expected),
        (format!("{nll:.3} with 256 links"), false)
    );
    assert!(
        lesson.steps[0]
            .read(&facts, false, None)
            .unwrap()
            .outcome
            .is_none()
    );
    assert!(
        lesson.steps[1]
            .read(&facts, true, None)
            .unwrap_err()
            .to_string()
            .contains("ab.nll")
    );
}
