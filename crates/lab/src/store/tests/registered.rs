//! Every mask rule with every sampler and objective, so that a new one is covered by being registered.

use super::*;
use crate::history::Place;
use crate::runner::replay;
use rbmscope_core::measure::Metric;
use rbmscope_core::settings::{Key, Objective};
use rbmscope_core::train::Snapshot;

/// Dotted keys. The objectives take with them the other settings that have a state or draw at random.
fn ways_to_train() -> Vec<String> {
    let samplers = Key::Sampler.setting().words().into_iter().map(|sampler| {
        format!("data.source = 'bas3'\nmodel.init_scale = 3\ntrain.sampler = '{sampler}'")
    });
    let objectives = Key::Objective.setting().words().into_iter().map(|objective| {
        format!(
            "data = {{ source = 'digits', rows = 16, validation_rows = 9, test_rows = 9, labels = true, binarize = 'fresh' }}\n\
             model = {{ hidden = 9, bias_start = 'data' }}\ntrain.objective = '{objective}'\ntrain.centering = true\n\
             train.sampler = 'tempering'\ntrain.chains = 3\ntrain.replicas = 3\ntrain.steps = 1\nmeasure.every = 3"
        )
    });
    // The penguins have real, category, binary and label columns and missing cells. One column is made grey.
    let on_table = |train: String| {
        format!(
            "data = {{ source = 'penguins', rows = 40, labels = true, binarize = 'none', columns = {{ bill_depth_mm = 'grey' }} }}\n\
         model = {{ hidden = 9, label_units = 'softmax' }}\ntrain.steps = 2\ntrain.replicas = 3\nmeasure.every = 3\n{train}"
        )
    };
    let words = |key: Key| {
        key.setting()
            .words()
            .into_iter()
            .map(move |word| format!("{key} = '{word}'"))
    };
    let tables = words(Key::Sampler)
        .chain(words(Key::Objective).skip(1))
        .map(on_table);
    samplers.chain(objectives).chain(tables).collect()
}

fn experiment(rule: &str, way: &str) -> String {
    format!(
        "format = 1\nepochs = 12\nmask = {{ rule = '{rule}', rate = 2, score = 'abs(w) + abs(grad) + abs(mean_grad) - age / 99' }}\n{way}\ntrain.rate = 0.1\ntrain.momentum = 0.5\n\
         [[arm]]\nid = 'parent'\n[[arm]]\nid = 'fork'\nfrom = {{ arm = 'parent', epoch = 5 }}\n\
         [[change]]\nepoch = 7\nlinks = {{ add = [[0, 1]], remove = [[2, 3]] }}"
    )
}

#[test]
fn each_trains_saves_resumes_rewinds_and_forks() {
    let ways = ways_to_train();
    for (rule, way) in Key::Rule
        .setting()
        .words()
        .into_iter()
        .flat_map(|rule| ways.iter().map(move |way| (rule, way)))
    {
        println!("{rule} with {way}");
        let straight = finish(fresh(&experiment(rule, way)), 1).unwrap();
        let [start, end] = [
            &straight.runs[0].moments[0],
            straight.runs[0].latest.as_ref().unwrap(),
        ];
        let nll: Vec<f64> = straight.runs[0]
            .points
            .series(Metric::Nll)
            .map(|(_, nll)| nll)
            .collect();
        assert!(nll[nll.len() - 1] < nll[0] || end.settings.objective != Objective::Generative);
        assert_eq!(
            end.rbm.mask.differences(&start.rbm.mask).count() > 2,
            rule != "fixed"
        );
        assert!(
            straight.runs[1].latest.as_ref() == Some(end),
            "a fork with nothing changed goes on as its parent"
        );

        let runner = Runner::start(
            fresh(&experiment(rule, way)),
            Options::watched(1),
            Arc::new(|| {}),
        )
        .unwrap();
        runner.send(Command::PlayUntil(6.0));
        let paused = runner
            .wait_for(|update| !update.working && !update.playing)
            .unwrap()
            .record;
        let (place, _folder) = saved(&paused);
        let (_, reopened) = RunFolder::open(place.path(), &|_| true).unwrap();
        assert!(
            reopened.runs[0].latest == paused.runs[0].latest
                && reopened.runs[0].moments == paused.runs[0].moments
        );
        let resumed = finish(reopened, 1).unwrap();
        assert!(
            resumed.runs[0].latest.as_ref() == Some(end)
                && resumed.runs[0].points == straight.runs[0].points
        );

        let is_kept = |moment: &&Arc<_>| {
            straight.runs[0]
                .moments
                .iter()
                .any(|kept| Place::of(kept) == Place::of(moment))
        };
        let between = paused.runs[0]
            .moments
            .iter()
            .rfind(|moment| !is_kept(moment))
            .unwrap();
        let mut rewound = Vec::new();
        let keep = |moment: &Snapshot| {
            rewound.push(moment.clone());
            Ok(())
        };
        replay::visit_moments(&straight, 0, &[between.rows], &|| true, keep).unwrap();
        assert!(rewound[0].rbm == between.rbm && rewound[0].rule == between.rule);

        assert_eq!(end.scores().is_some(), rule != "fixed");
    }
}
