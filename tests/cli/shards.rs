//! `run --shard` and `merge`.

use super::*;

#[test]
fn three_merged_shards_equal_the_whole_run() {
    let place = place_with(SMALL);
    let place = place.path();
    succeed(&mut rbmscope(place, "run e.toml --out whole"));
    for shard in 0..3 {
        succeed(&mut rbmscope(
            place,
            &format!("run e.toml --out s{shard} --shard {shard}/3"),
        ));
    }
    succeed(&mut rbmscope(place, "merge s2 s0 s1 --out merged"));
    assert_same_results(&place.join("whole"), &place.join("merged"));
    succeed(&mut rbmscope(place, "run e.toml --out merged --resume"));

    succeed(&mut rbmscope(
        place,
        "run e.toml --out other --shard 2/3 --set train.steps=2",
    ));
    fail(
        place,
        "merge s0 s1 other --out refused",
        1,
        &["other", "another experiment"],
    );
    fail(
        place,
        "merge s0 s1 s1 s2 --out refused",
        1,
        &["overlaps", "1/3"],
    );
    fail(place, "merge s0 s1 s2 whole --out refused", 1, &["overlap"]);
    fail(
        place,
        "merge s1 --out refused",
        1,
        &["0/3, 2/3 are missing"],
    );
    assert!(!place.join("refused").exists());
    fail(place, "merge s0 s1 s2 --out whole", 1, &["already holds"]);
    fail(place, "run e.toml --out s3 --shard 3/3", 2, &["I from 0"]);
}
