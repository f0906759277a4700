//! How much work each stage of an estimate gets.

use serde::{Deserialize, Serialize};

use super::anneal::Annealing;
use super::search::Search;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Effort {
    /// For live curves.
    Quick,
    /// The standard schedule, unless a shorter one settles the estimate.
    Full,
    /// Ten times the standard schedule, to check a full estimate or to settle one that is in doubt.
    Long,
}

pub(super) struct Workload {
    pub search: Search,
    /// The most modes that get a pilot after the first search. The second search adds up to a third as many.
    pub modes: usize,
    pub mode_pilot: Annealing,
    pub broad_pilot: Annealing,
    /// The number of broad starts that are fitted to the ends of the best pilot chains before the search for modes.
    pub early_refits: usize,
    /// These rounds are run in turn until the estimate is settled.
    pub rounds: &'static [Round],
    /// These extra rounds are run for as long as the estimate is in doubt.
    pub spare_rounds: &'static [Round],
}

/// One round of the long annealings, from which the estimate is computed.
#[derive(Clone, Copy)]
pub(super) struct Round {
    /// Its chains are shared among the modes by their mass.
    pub modes: Annealing,
    /// Its chains are shared evenly among the chosen broad starts.
    pub broad: Annealing,
    /// True if this round replaces the earlier rounds, whose shorter chains would only add noise.
    pub starts_afresh: bool,
}

pub(super) const QUICK: Round = Round {
    modes: Annealing {
        chains: 20,
        stretches: &[(1.0, 300)],
    },
    broad: Annealing {
        chains: 24,
        stretches: &[(1.0, 1000)],
    },
    starts_afresh: false,
};
pub(super) const SHORT: Round = Round {
    modes: Annealing {
        chains: 96,
        stretches: &[(1.0, 500)],
    },
    broad: Annealing {
        chains: 100,
        stretches: &[(1.0, 2000)],
    },
    starts_afresh: false,
};
pub(super) const STANDARD: Round = Round {
    modes: Annealing {
        chains: 96,
        stretches: &[(1.0, 3000)],
    },
    broad: Annealing {
        chains: 100,
        stretches: &[(0.5, 500), (0.9, 4000), (1.0, 10_000)],
    },
    starts_afresh: false,
};

const LONG: Round = Round {
    modes: Annealing {
        chains: 192,
        stretches: &[(1.0, 10_000)],
    },
    broad: Annealing {
        chains: 200,
        stretches: &[(0.5, 5000), (0.9, 25_000), (1.0, 45_000)],
    },
    starts_afresh: false,
};

impl Round {
    /// The Gibbs steps of all its chains together.
    pub fn steps(&self) -> usize {
        self.modes.steps() + self.broad.steps()
    }

    /// This round with `factor` times as many chains.
    pub fn times(mut self, factor: usize) -> Self {
        self.modes.chains *= factor;
        self.broad.chains *= factor;
        self
    }
}

/// True if `tests/calibration` checks quick estimates against exact values for models of this size.
pub fn quick_is_calibrated(visible: usize, hidden: usize) -> bool {
    visible.min(hidden) <= 25
}

impl Effort {
    pub(super) fn workload(self) -> Workload {
        match self {
            Self::Quick => Workload {
                search: Search {
                    chains: 16,
                    steps: 100,
                },
                modes: 12,
                mode_pilot: Annealing {
                    chains: 4,
                    stretches: &[(1.0, 100)],
                },
                broad_pilot: Annealing {
                    chains: 8,
                    stretches: &[(1.0, 250)],
                },
                early_refits: 0,
                rounds: &[QUICK, QUICK],
                spare_rounds: &[QUICK, QUICK, QUICK, QUICK],
            },
            Self::Full => Workload {
                search: Search {
                    chains: 128,
                    steps: 200,
                },
                modes: 48,
                mode_pilot: Annealing {
                    chains: 8,
                    stretches: &[(1.0, 200)],
                },
                broad_pilot: Annealing {
                    chains: 24,
                    stretches: &[(1.0, 500)],
                },
                early_refits: 3,
                rounds: &[
                    SHORT,
                    Round {
                        starts_afresh: true,
                        ..STANDARD
                    },
                    STANDARD,
                ],
                spare_rounds: &[],
            },
            Self::Long => Workload {
                search: Search {
                    chains: 512,
                    steps: 400,
                },
                modes: 96,
                rounds: &[LONG],
                ..Self::Full.workload()
            },
        }
    }

    /// About how many Gibbs steps of single chains an estimate takes, if it needs every round but the spare ones.
    pub(in crate::measure) fn steps(self) -> usize {
        let work = self.workload();
        let pilots = (4 + work.early_refits) * work.broad_pilot.steps()
            + work.modes * work.mode_pilot.steps();
        let rounds: usize = work.rounds.iter().map(Round::steps).sum();
        work.search.steps() + pilots + rounds
    }
}
