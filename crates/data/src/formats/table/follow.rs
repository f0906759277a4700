//! Finds the columns of a training file in another file: by name if both have a header, and else by position.

use super::columns::{Label, Roles, label_among};
use super::heading::Heading;
use crate::Cause;
use crate::table::TableSchema;
use crate::table::file_column::{FileColumn, Ignored};
use crate::training_columns::TrainingColumns;
use rbmscope_core::settings::ColumnType;
use std::collections::HashMap;

impl Roles {
    pub fn follow(
        heading: &Heading,
        training: &TrainingColumns,
        table: &TableSchema,
    ) -> Result<Self, Cause> {
        let mut columns = FileColumn::list(&heading.names, heading.width);
        let positions = match by_name(heading, &columns, table)? {
            Some(positions) => positions,
            None => by_position(heading.width, table)?,
        };
        let found = |is_wanted: fn(&FileColumn) -> bool| {
            Vec::from_iter(
                table
                    .file
                    .iter()
                    .zip(&positions)
                    .filter(|(column, _)| is_wanted(column))
                    .filter_map(|(_, position)| *position),
            )
        };
        let (mut data, labels) = (
            found(FileColumn::is_data),
            found(|column| column.kind == Some(ColumnType::Label)),
        );
        columns
            .iter_mut()
            .for_each(|column| column.ignore(Ignored::Asked));
        let mut has_words = vec![false; heading.width];
        for (&position, column) in data
            .iter()
            .zip(table.file.iter().filter(|column| column.is_data()))
        {
            columns[position].set_type(column.kind.unwrap_or(ColumnType::Real));
            has_words[position] =
                matches!(column.kind, Some(ColumnType::Binary | ColumnType::Category));
        }
        let label = match labels[..] {
            [label] => Label::Column(label),
            [first, .., last] => {
                data.extend(first..=last);
                Label::OneHot(first..last + 1)
            }
            [] => {
                let others = Vec::from_iter(
                    (0..heading.names.len()).filter(|&position| !columns[position].is_data()),
                );
                label_among(&others, &heading.names, training).map_or(Label::Absent, Label::Column)
            }
        };
        Ok(Self {
            columns,
            label,
            data,
            has_words,
        })
    }
}

/// The position of each of the training file's columns. Returns `None` if the files have no column of data in common.
fn by_name(
    heading: &Heading,
    columns: &[FileColumn],
    table: &TableSchema,
) -> Result<Option<Vec<Option<usize>>>, Cause> {
    let named = columns.iter().take(heading.names.len());
    let places: HashMap<String, usize> = named
        .map(|column| column.name.to_lowercase())
        .zip(0..)
        .collect();
    let place = |name: &String| places.get(&name.to_lowercase()).copied();
    let names = table.columns.iter().map(|column| column.name.clone());
    let missing: Vec<String> = names.filter(|name| place(name).is_none()).collect();
    match missing.len() {
        0 => Ok(Some(
            table
                .file
                .iter()
                .map(|column| place(&column.name))
                .collect(),
        )),
        all if all == table.columns.len() => Ok(None),
        _ => Err(Cause::ColumnsMissing { missing }),
    }
}

/// A file may have all the training file's columns, or lack its label, the columns that were ignored, or both.
fn by_position(width: usize, table: &TableSchema) -> Result<Vec<Option<usize>>, Cause> {
    let lacking: [&[ColumnType]; 4] = [
        &[],
        &[ColumnType::Label],
        &[ColumnType::Ignore],
        &[ColumnType::Label, ColumnType::Ignore],
    ];
    let positions_without = |lacking: &[ColumnType]| {
        let mut next = 0..;
        let is_there =
            |column: &FileColumn| !column.kind.is_some_and(|kind| lacking.contains(&kind));
        let positions = Vec::from_iter(
            table
                .file
                .iter()
                .map(|column| is_there(column).then(|| next.next()).flatten()),
        );
        (next.start == width).then_some(positions)
    };
    lacking
        .into_iter()
        .find_map(positions_without)
        .ok_or(Cause::OtherColumnCount {
            model: table.columns.len(),
            data: width,
        })
}
