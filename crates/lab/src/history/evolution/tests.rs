use super::*;
use crate::history::test_records::unstarted;
use rbmscope_core::train::Trainer;

#[test]
fn births_and_deaths_are_those_that_training_counted_under_every_rule() {
    for rule in ["fixed", "ncg", "budget", "prune", "set", "rigl"] {
        let record = unstarted(&format!(
            "epochs = 60\ntrain.rate = 0.2\nmask = {{ rule = '{rule}', pattern = 'random' }}"
        ));
        let start = Snapshot::start(&record.plans[0].start, &record.inputs, 0);
        let mut trainer = Trainer::new(start.clone(), record.inputs.clone());
        let mut moments = vec![Arc::new(start)];
        for _ in 0..3 {
            (0..130).for_each(|_| trainer.step().unwrap());
            moments.push(Arc::new(trainer.state().clone()));
        }
        let data = &record.inputs.data;
        let (evolution, counted) = (
            Evolution::of(&moments, data, data.shape()),
            trainer.take_switches(),
        );
        assert_eq!(
            evolution.switches(),
            [counted.added, counted.removed],
            "{rule}"
        );
        assert_eq!(counted.removed > 0, rule != "fixed");
        let [first, last] = [0, 3].map(|place| &moments[place].rbm.mask);
        let in_both = links_in_memory_order(first.hidden(), data.pixels())
            .filter(|&(unit, pixel)| first.get(unit, pixel) && last.get(unit, pixel));
        assert_eq!(evolution.kept, in_both.count() as u64);
        for [before, now] in evolution.stages.array_windows() {
            let [had, has, born, died] = [before.links, now.links, now.born, now.died]
                .map(|counts| counts.iter().sum::<u64>());
            assert_eq!(had + born - died, has, "{rule}");
            assert_eq!(now.scores.is_some(), rule != "fixed");
        }
    }
}

#[test]
fn a_link_that_is_still_alive_counts_only_up_to_its_age() {
    let mut lifetimes = Lifetimes::new(4, [0.0, 100.0]);
    // All are born later. Two die, at the ages of 5 and 40, and two are alive at 20 and 95.
    lifetimes.switch(0, false, 2, [0.0, 10.0]);
    lifetimes.switch(1, false, 2, [0.0, 80.0]);
    lifetimes.switch(2, false, 1, [70.0, 90.0]);
    lifetimes.switch(3, false, 1, [0.0, 10.0]);
    (2..4).for_each(|link| lifetimes.outlive(link));
    let [of_start, later] = lifetimes.survival();
    let at = |age: f64| later.iter().rfind(|[at, _]| *at <= age).unwrap()[1];
    assert!(of_start.is_empty());
    assert_eq!([at(2.0), at(30.0), at(90.0)], [1.0, 0.75, 0.375]);
}

#[test]
fn a_real_column_is_never_quiet() {
    let settings = rbmscope_core::settings::Settings {
        source: "penguins".to_owned(),
        ..Default::default()
    };
    let quiet = super::quiet_pixels(&rbmscope_data::load(&settings, &|_| true).unwrap());
    assert!(quiet.len() > 4 && !quiet.contains(&true));
}
