//! Formulas in experiment files and on the command line.

use crate::common::{metrics, rbmscope, succeed};
use crate::{fail, place_with};

#[test]
fn a_parameter_is_swept_and_changed_mid_run() {
    let place = place_with(
        "format = 1\nepochs = 2\nmeasure.every = 1\ndata.source = 'bas5'\nmeasure.nll = 'off'\n\
         mask = { pattern = 'formula', formula = 'DIST ≤ a and b > 0' }\nsweep.mask.a = [1, 2]\n\
         [[change]]\nepoch = 2\nmask.b = -1",
    );
    succeed(&mut rbmscope(place.path(), "run e.toml --out out"));
    succeed(&mut rbmscope(
        place.path(),
        "run out/experiment.toml --out again",
    ));
    for folder in ["out", "again"] {
        let all = metrics(&place.path().join(folder));
        let links =
            |arm: &str, epoch: &str| all[&(arm.into(), epoch.into(), "degree_mean".into())][0];
        assert_eq!(
            [
                links("main-a-1", "1"),
                links("main-a-2", "1"),
                links("main-a-2", "2")
            ],
            [5.0, 13.0, 0.0]
        );
    }
    let printed = succeed(&mut rbmscope(
        place.path(),
        "mask --pattern formula --side 2 --formula dx==0",
    ));
    assert_eq!(printed, "1010\n0101\n1010\n0101\n");
}

#[test]
fn a_formula_that_no_arm_uses_gets_a_warning() {
    let place = place_with(
        "format = 1\nepochs = 1\nmask = { pattern = 'formula', formula = 'dx > 0', score = 'w' }",
    );
    let printed = rbmscope(place.path(), "run e.toml --out out")
        .output()
        .unwrap()
        .stderr;
    assert_eq!(
        String::from_utf8_lossy(&printed),
        "warning: the arm `main` does not use `mask.score`. Add mask.rule = \"formula\".\n"
    );
}

#[test]
fn a_mistake_is_named_and_nothing_is_written() {
    let place = place_with("format = 2\nmask = { rule = 'formula', score = 'abs(w) * sdd' }");
    fail(
        place.path(),
        "run e.toml --out out",
        1,
        &[
            "line 2",
            "`mask.score`",
            "character 10",
            "the nearest is `sd`",
        ],
    );
    fail(
        place.path(),
        "run race --out out --set mask.formula=w>0",
        1,
        &["`w` comes from training"],
    );
    fail(
        place.path(),
        "mask --pattern formula --side 2 --formula sd>0",
        1,
        &["`sd`", "needs training data"],
    );
    assert!(!place.path().join("out").exists());
}
