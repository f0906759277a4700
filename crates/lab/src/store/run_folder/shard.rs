//! A share of an experiment's runs, for one of several machines.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::history::{Record, Status};

/// Runs are dealt out in turn, so that each shard gets some of every arm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub index: usize,
    pub count: usize,
}

impl Shard {
    pub fn holds(self, run: usize) -> bool {
        run % self.count == self.index
    }

    pub fn leave_out_others(self, record: &mut Record) {
        for (index, run) in record.runs.iter_mut().enumerate() {
            if !self.holds(index) && run.latest.is_none() && run.status == Status::Unfinished {
                Arc::make_mut(run).status = Status::Elsewhere;
            }
        }
    }
}

impl std::str::FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text.split_once('/').and_then(|(index, count)| {
            Some((index.trim().parse().ok()?, count.trim().parse().ok()?))
        });
        let shard = parts.map(|(index, count)| Self { index, count });
        let fits =
            |shard: &Self| shard.index < shard.count && shard.count <= crate::experiment::MOST_RUNS;
        shard
            .filter(fits)
            .ok_or("write I/N with I from 0 to N-1, such as 0/3, and N at most 10000")
    }
}

impl std::fmt::Display for Shard {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}/{}", self.index, self.count)
    }
}
