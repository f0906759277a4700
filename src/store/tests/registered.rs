//! Every mask rule with every sampler, so that a new one is covered by being registered.

use super::*;
use crate::experiment::{Key, Kind};
use crate::history::Place;
use crate::picture::{Lens, Painter};
use crate::runner::replay;

fn choices(key: Key) -> impl Iterator<Item = &'static str> {
    let Kind::Choice(choices) = key.setting().kind else {
        panic!("{key} is no choice")
    };
    choices.iter().map(|(word, _)| *word)
}

fn experiment(rule: &str, sampler: &str) -> String {
    format!(
        "format = 1\nepochs = 12\ndata.source = 'bas3'\nmask = {{ rule = '{rule}', rate = 2 }}\n\
         train = {{ sampler = '{sampler}', rate = 0.1, momentum = 0.5 }}\n\
         [[arm]]\nid = 'parent'\n[[arm]]\nid = 'fork'\nfrom = {{ arm = 'parent', epoch = 5 }}\n\
         [[change]]\nepoch = 7\nlinks = {{ add = [[0, 1]], remove = [[2, 3]] }}"
    )
}

#[test]
fn each_trains_saves_resumes_rewinds_forks_and_shows_in_every_lens() {
    for (rule, sampler) in
        choices(Key::Rule).flat_map(|rule| choices(Key::Sampler).map(move |of| (rule, of)))
    {
        println!("{rule} with {sampler}");
        let straight = finish(fresh(&experiment(rule, sampler)), 1).unwrap();
        let [start, end] = [
            &straight.runs[0].moments[0],
            straight.runs[0].latest.as_ref().unwrap(),
        ];
        let nll: Vec<f64> = straight.runs[0]
            .points
            .series(crate::measure::Metric::Nll)
            .map(|(_, nll)| nll)
            .collect();
        assert!(nll[nll.len() - 1] < nll[0]);
        assert_eq!(
            end.rbm.mask.differences(&start.rbm.mask).count() > 2,
            rule != "fixed"
        );
        assert!(
            straight.runs[1].latest.as_ref() == Some(end),
            "a fork with nothing changed goes on as its parent"
        );

        let runner = Runner::start(
            fresh(&experiment(rule, sampler)),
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
        let keep = |moment: &crate::train::Snapshot| {
            rewound.push(moment.clone());
            Ok(())
        };
        replay::visit_moments(&straight, 0, &[between.rows], &|| true, keep).unwrap();
        assert!(rewound[0].rbm == between.rbm && rewound[0].rule == between.rule);

        assert_eq!(end.scores().is_some(), rule != "fixed");
        for lens in [
            Lens::Weights,
            Lens::Mask,
            Lens::Strength,
            Lens::Change,
            Lens::Flips,
        ] {
            let painter = Painter::new(lens, end, start, false);
            let colours: std::collections::HashSet<_> = (0..81)
                .map(|link| painter.colour(link / 9, link % 9))
                .collect();
            assert!(colours.len() > 1, "{lens:?} shows nothing");
        }
    }
}
