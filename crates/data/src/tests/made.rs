//! The sources with a known truth, and scrambling.

use crate::energy_and_magnetisation;
use rbmscope_core::dataset::Dataset;
use std::path::Path;

fn load(data: &str) -> Dataset {
    let settings = super::settings(Path::new(""), &data.replace(", ", "\n"));
    crate::load(&settings, &|_| true).unwrap()
}

#[test]
fn planted_pixels_follow_the_true_wiring_however_they_are_moved() {
    for moved in [
        "",
        ", transpose = true",
        ", transpose = true, shuffle_pixels = true",
    ] {
        let data = load(&format!("source = 'planted'{moved}"));
        let wiring = data.true_wiring().unwrap();
        assert_eq!(wiring.degrees(256), [16; 16]);
        for (a, b) in (0..16).flat_map(|a| (0..a).map(move |b| (a, b))) {
            let shared = (0..256).filter(|&at| wiring.get(a, at) && wiring.get(b, at));
            assert!(shared.count() <= 4);
        }
        // σ(−3), and the same averaged over one and two causes that are on a quarter of the time.
        for (causes, mean) in wiring.pixel_use(256).into_iter().zip(data.unit_means()) {
            if let Some(expected) = [0.047, 0.256, 0.419].get(causes as usize) {
                assert!((mean - expected).abs() < 0.03, "{causes} causes: {mean}");
            }
        }
    }
}

#[test]
fn the_lattice_has_onsagers_energy_and_magnetisation() {
    for (temperature, energy, magnetisation) in [(2.0, -1.7456, Some(0.9113)), (3.0, -0.8173, None)]
    {
        let data = load(&format!("source = 'ising', temperature = {temperature}"));
        let rows = (0..5000)
            .map(|row| energy_and_magnetisation(|site| data.training_rows().bits.get(row, site)));
        let sums = rows.fold([0.0; 3], |[e, m, size], [energy, spin]| {
            [e + energy, m + spin, size + spin.abs()]
        });
        let [mean_energy, mean_spin, mean_size] = sums.map(|sum| sum / 5000.0);
        assert!((mean_energy - energy).abs() < 0.01, "{mean_energy}");
        assert!(mean_spin.abs() < 0.05, "both signs are as likely");
        assert!(magnetisation.is_none_or(|known| (mean_size - known).abs() < 0.01));
    }
}

#[test]
fn scrambled_digits_are_the_same_digits_once_unscrambled() {
    let digits = "source = 'digits', labels = true, binarize = 'threshold'";
    let (plain, scrambled) = (
        load(digits),
        load(&format!("{digits}, shuffle_pixels = true")),
    );
    let shape = scrambled.unscrambled_shape();
    for ((_, plain), (_, scrambled)) in plain.parts().zip(scrambled.parts()) {
        assert!(plain.bits != scrambled.bits && plain.labels == scrambled.labels);
        let is_same =
            |place| plain.bits.get(7, place) == scrambled.bits.get(7, shape.pixel_at(place));
        assert!((0..784).all(is_same));
    }
}

/// Stored folders hold these.
#[test]
fn their_checksums_never_change() {
    let sources = [
        "source = 'planted'",
        "source = 'ising'",
        "source = 'bas4', shuffle_pixels = true",
    ];
    assert_eq!(
        sources.map(|source| load(source).checksum()[..12].to_owned()),
        ["6eecf6dcfde1", "fc59548ba19d", "33297adc7e17"]
    );
}
