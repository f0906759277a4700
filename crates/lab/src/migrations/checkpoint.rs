//! Checkpoints of format 1 do not name their mask rule, and model files never do.

use rbmscope_core::mask::RuleName;

/// Infers the mask rule from an array that only that rule stored. `has` says whether the file has a named array.
pub fn rule_of(has: impl Fn(&str) -> bool) -> RuleName {
    let telling_arrays = [
        ("strength", RuleName::Ncg),
        ("budget_clock", RuleName::Budget),
        ("prune_clock", RuleName::Prune),
        ("set_cut_off", RuleName::Set),
        ("rigl_cut_off", RuleName::Rigl),
    ];
    let found = telling_arrays.into_iter().find(|(array, _)| has(array));
    found.map_or(RuleName::Fixed, |(_, rule)| rule)
}
