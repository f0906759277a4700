//! The settings of a run. `table` describes each setting once, for files, the window and error messages.

mod column_types;
mod edit;
mod seed_in_path;
mod setting;
mod source_name;
mod table;

pub use column_types::{ColumnType, ColumnTypes, OTHER_COLUMNS};
pub use edit::Edit;
pub use seed_in_path::{SEED, is_path_of, path_for_seed};
pub use setting::{
    Filled, Kind, Overrides, Scope, Setting, SettingError, number, show_links, show_number,
    show_share, whole,
};
pub use source_name::{SourceName, is_named_source};
pub use table::{
    AccuracyRule, BiasStart, Binarize, DecimalMark, HeaderRow, Init, Key, LabelUnits, NllMethod,
    Objective, PatternName, SETTINGS, SamplerName, Separator, Settings,
};
pub use toml::Value;

pub const MOST_LINKS: usize = 1 << 26;
/// The settings that correct a guess about a data file, and so belong to that file alone.
pub const CORRECTIONS: [Key; 16] = [
    Key::Separator,
    Key::Decimal,
    Key::Header,
    Key::Array,
    Key::LabelColumn,
    Key::LabelFile,
    Key::TestLabelFile,
    Key::SkipColumns,
    Key::Columns,
    Key::FirstIndex,
    Key::Width,
    Key::Height,
    Key::Transpose,
    Key::Low,
    Key::High,
    Key::PerColumn,
];

/// The number of rows seen at `epoch`. This inverts `epoch_at` exactly.
pub fn rows_at(epoch: f64, rows_per_epoch: usize) -> u64 {
    // Without the limit, an epoch that stands for "no end" would overflow and give row 0.
    let rows = (epoch * rows_per_epoch as f64).min(u64::MAX as f64);
    (rows - rows * 1e-14).ceil() as u64
}

pub fn epoch_at(rows: u64, rows_per_epoch: usize) -> f64 {
    rows as f64 / rows_per_epoch as f64
}

#[cfg(test)]
mod tests {
    use super::rows_at;

    #[test]
    fn an_epoch_too_large_to_count_is_later_than_every_other() {
        for epoch in [f64::MAX, f64::INFINITY] {
            assert!(rows_at(epoch, 450) > rows_at(1e12, 450));
        }
    }
}
