//! A path of a mask or a model may name a different file for each seed.

/// In the path of a mask or a model, this stands for each run's seed.
pub const SEED: &str = "{seed}";

pub fn path_for_seed(path: &str, seed: u64) -> String {
    path.replace(SEED, &seed.to_string())
}

/// True if `pattern`, which contains `{seed}`, gives `path` for some seed.
pub fn is_path_of(pattern: &str, path: &str) -> bool {
    let rest = pattern
        .split_once(SEED)
        .and_then(|(before, _)| path.strip_prefix(before));
    let digits = rest.map(|rest| {
        rest.split(|letter: char| !letter.is_ascii_digit())
            .next()
            .unwrap_or_default()
    });
    let gives = |digits: &str| {
        digits
            .parse()
            .is_ok_and(|seed| path_for_seed(pattern, seed) == path)
    };
    digits.is_some_and(|digits| (1..=digits.len()).any(|length| gives(&digits[..length])))
}
