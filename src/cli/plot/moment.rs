//! The moment of a run that `rbmscope plot --view` pictures.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use rbmscope_core::dataset::{Columns, Dataset};
use rbmscope_core::settings::show_number;
use rbmscope_core::train::Snapshot;
use rbmscope_figures::{ViewOptions, charts};
use rbmscope_lab::history::{Record, steady_moment};
use rbmscope_lab::runner::replay::{early_moments, visit_moments};

use super::Arguments;
use crate::cli::{Progress, warn};

/// The moments that a replay keeps take at most about this much memory.
const REPLAY_BYTES: usize = 512 << 20;

pub(super) struct Moment {
    pub record: Record,
    pub run: usize,
    /// The run's kept moments, up to the one that is shown.
    pub past: Vec<Arc<Snapshot>>,
    pub shown: Arc<Snapshot>,
    /// The moment that decides the order of the units.
    pub steady: Arc<Snapshot>,
    pub viewing: ViewOptions,
}

impl Moment {
    /// The last moment at or before `epoch`, or the run's end.
    pub fn of(
        record: &Record,
        run: usize,
        epoch: Option<f64>,
        options: &Arguments,
    ) -> Result<Self> {
        let (mut record, rows) = (
            record.clone(),
            epoch.map_or(u64::MAX, |epoch| record.inputs.rows_at(epoch)),
        );
        if options.replay {
            replay(&mut record, run, rows).context("the run cannot be replayed")?;
        }
        let timeline = record.timeline(run);
        let mut count = timeline.partition_point(|moment| moment.rows <= rows);
        // A replay ends with the batch in which the epoch falls.
        if options.replay
            && timeline[..count]
                .last()
                .is_none_or(|moment| moment.rows < rows)
        {
            count = timeline.len().min(count + 1);
        }
        let shown = timeline[..count]
            .last()
            .context("no such moment of this run was kept; --replay makes it again")?;
        if shown.rows < rows && count < timeline.len() {
            let epoch = show_number(record.inputs.epoch_at(shown.rows));
            warn(format!(
                "this shows epoch {epoch}, the last that was kept before; --replay reaches any."
            ));
        }
        let data = &record.inputs.data;
        Ok(Self {
            viewing: ViewOptions {
                shape: if options.unscramble {
                    data.unscrambled_shape()
                } else {
                    data.shape()
                },
                ..ViewOptions::of(data)
            },
            steady: steady_moment(&timeline, record.plan_of(run).end())
                .unwrap_or(shown)
                .clone(),
            shown: shown.clone(),
            past: timeline[..count].to_vec(),
            record,
            run,
        })
    }

    pub fn title(&self) -> String {
        charts::moment_name(&self.record, self.run, &self.shown)
    }

    pub fn data(&self) -> &Dataset {
        &self.viewing.data
    }

    pub fn history(&self) -> Result<&[Arc<Snapshot>]> {
        ensure!(
            self.past[0].rows < self.shown.rows,
            "this view needs earlier moments of the run; --replay makes them again"
        );
        Ok(&self.past)
    }

    pub fn columns(&self) -> Result<&Columns> {
        self.data()
            .columns
            .as_deref()
            .context("this view needs a table or an alignment")
    }

    pub fn ensure_images(&self) -> Result<()> {
        ensure!(
            self.data().columns.is_none(),
            "this view shows images, and the data is a table; try filters or histograms"
        );
        Ok(())
    }

    pub fn ensure_rows(&self) -> Result<()> {
        ensure!(
            self.data().has_rows(),
            "this view needs the data, which was not found"
        );
        Ok(())
    }

    pub fn unit(&self, options: &Arguments) -> Result<usize> {
        let hidden = self.shown.rbm.hidden();
        options
            .unit
            .filter(|&unit| unit < hidden)
            .with_context(|| format!("this view needs --unit, from 0 to {}", hidden - 1))
    }

    pub fn pixel(&self, options: &Arguments) -> Result<usize> {
        let (data, Some(word)) = (self.data(), &options.pixel) else {
            return Ok(self.viewing.busiest_pixel().min(self.data().pixels() - 1));
        };
        let named =
            (0..data.pixels()).find(|&pixel| data.column_name(pixel).as_ref() == Some(word));
        let pixel = named.or(word.parse().ok().filter(|&pixel| pixel < data.pixels()));
        pixel.with_context(|| {
            format!(
                "--pixel must be a column's name, or a number from 0 to {}",
                data.pixels() - 1
            )
        })
    }
}

/// Adds the moments that a run did not keep: those before its first, and the one at `rows`.
fn replay(record: &mut Record, run: usize, rows: u64) -> Result<()> {
    let bar = Progress::new("Replaying");
    let early = early_moments(record, run, REPLAY_BYTES, &|share| bar.show(share))?;
    Arc::make_mut(&mut record.runs[run]).add_moments(early);
    let mut wanted = Vec::new();
    if rows < record.runs[run].rows {
        visit_moments(record, run, &[rows], &|| true, |moment| {
            wanted.push(Arc::new(moment.clone()));
            Ok(())
        })?;
    }
    Arc::make_mut(&mut record.runs[run]).add_moments(wanted);
    Ok(())
}
