//! Builds the sheets of small images that show masks and data.

use std::sync::Arc;

use super::palette::{ABSENT, AMOUNT, DIVERGING, GLOW, Rgb};
use super::{Legend, Lens, Painter, Sheet, Tile, ViewOptions};
use rbmscope_core::kernel::Mask;
use rbmscope_core::measure::pixel_maps::{correlations, couplings};
use rbmscope_core::rbm::Rbm;
use rbmscope_core::settings::show_number;
use rbmscope_core::train::Snapshot;
use rbmscope_lab::history::Record;
use rbmscope_lab::history::evolution::Evolution;

/// Shows units over time, with a row for each unit and a column for each of up to `columns` moments. Without a lens,
/// links are coloured by the sign of their weight.
pub fn filmstrip(
    moments: &[Arc<Snapshot>],
    units: &[usize],
    columns: usize,
    lens: Option<Lens>,
    viewing: &ViewOptions,
) -> Sheet {
    let truth = viewing.data.true_wiring();
    let count = columns
        .saturating_sub(usize::from(truth.is_some()))
        .clamp(1, moments.len());
    let (last, steps) = (moments.len() - 1, (count - 1).max(1));
    let shown: Vec<&Snapshot> = (0..count)
        .rev()
        .map(|back| moments[last - back * last / steps].as_ref())
        .collect();
    let painter = |moment| match lens {
        Some(lens) => Painter::new(lens, moment, &moments[0], viewing),
        None => Painter::signs(moment, viewing.dark),
    };
    let painters: Vec<Painter<'_>> = shown.iter().copied().map(painter).collect();
    let mut tiles = Vec::new();
    for (row, &unit) in units.iter().enumerate() {
        tiles.extend(
            shown
                .iter()
                .zip(&painters)
                .map(|(moment, painter)| painter.tile(&moment.rbm, unit)),
        );
        tiles.extend(truth.map(|truth| true_tile(truth, row, viewing)));
    }
    let epoch = |moment: &&Snapshot| {
        let epoch = rbmscope_core::settings::epoch_at(moment.rows, viewing.data.rows_per_epoch);
        show_number(if epoch < 10.0 {
            (10.0 * epoch).round() / 10.0
        } else {
            epoch.round()
        })
    };
    Sheet {
        title: "Units by epoch".to_owned(),
        shape: viewing.shape,
        rows: units.iter().map(|unit| format!("Unit {unit}")).collect(),
        headings: shown
            .iter()
            .map(epoch)
            .chain(truth.map(|_| "True".to_owned()))
            .collect(),
        tiles,
        legend: painters[count - 1].legend.clone(),
    }
}

/// Shows the pixels that one hidden cause is linked to in the true wiring.
pub fn true_tile(truth: &Mask, cause: usize, viewing: &ViewOptions) -> Tile {
    let is_linked = |pixel: usize| f32::from(cause < truth.hidden() && truth.get(cause, pixel));
    let ink = super::palette::Colour::Ink.rgb(viewing.dark);
    let colour = |value: f32| {
        if value > 0.0 {
            ink
        } else {
            super::palette::empty(viewing.dark)
        }
    };
    Tile::new((0..truth.visible()).map(is_linked).collect(), colour)
}

/// Where in the image links were added and cut, by the sign of their weight.
pub fn switch_maps(evolution: &Evolution, viewing: &ViewOptions) -> Sheet {
    let maps = || evolution.born_at.iter().chain(&evolution.died_at);
    let most = maps().flatten().copied().max().unwrap_or(0).max(1);
    let tile = |counts: &Vec<u64>| {
        // Take the square root, because a few pixels may switch far more often than the rest.
        let colour = |count: f32| GLOW.at((count / most as f32).sqrt());
        Tile::new(counts.iter().map(|&count| count as f32).collect(), colour)
    };
    Sheet {
        title: "Where links were added and cut".to_owned(),
        shape: viewing.shape,
        rows: vec![String::new()],
        headings: [
            "Added positive",
            "Added negative",
            "Cut positive",
            "Cut negative",
        ]
        .map(str::to_owned)
        .to_vec(),
        tiles: maps().map(tile).collect(),
        legend: Legend {
            scale: Some((
                &GLOW,
                "0".to_owned(),
                format!("{most} at a {}", viewing.shape.word()),
            )),
            keys: Vec::new(),
        },
    }
}

/// Colours each pixel's correlation or coupling with `pixel`, scaled by the largest magnitude among the other pixels.
fn relations(values: Vec<f32>, pixel: usize) -> Tile {
    let others = values
        .iter()
        .enumerate()
        .filter(|&(other, _)| other != pixel);
    let end = others.map(|(_, value)| value.abs()).fold(1e-6, f32::max);
    Tile::new(values, |value| {
        if value.is_nan() {
            ABSENT
        } else {
            DIVERGING.at(0.5 + 0.5 * value / end)
        }
    })
}

/// Shows the correlation of every pixel with `pixel` in the data.
pub fn company(pixel: usize, viewing: &ViewOptions) -> Sheet {
    Sheet {
        title: format!("What goes with {}", viewing.data.pixel_name(pixel)),
        legend: Legend {
            scale: Some((&*DIVERGING, "against".to_owned(), "with".to_owned())),
            keys: Vec::new(),
        },
        ..Sheet::plain(
            viewing,
            vec![relations(correlations(&viewing.data, pixel), pixel)],
            [1, 1],
        )
    }
}

/// Shows training rows, in an order that mixes the classes.
pub fn examples(viewing: &ViewOptions, size: [usize; 2]) -> Sheet {
    let Some(rows) = viewing.data.training_bits() else {
        return Sheet::plain(viewing, Vec::new(), size);
    };
    let stride = [101, 103]
        .into_iter()
        .find(|&stride| !rows.len().is_multiple_of(stride))
        .unwrap_or(1);
    let tile = |place: usize| {
        Tile::grey(&rows.values((3 + stride * place) % rows.len())[..viewing.shape.pixels()])
    };
    let tiles = (0..rows.len().min(size[0] * size[1])).map(tile).collect();
    Sheet {
        title: "Training images".to_owned(),
        ..Sheet::plain(viewing, tiles, size)
    }
}

/// Shows a row for each of the last `most` arms, with the links of a few units from the arm's first seed.
pub fn wirings(record: &Record, most: usize, viewing: &ViewOptions) -> Sheet {
    const COLUMNS: usize = 6;
    let (mut rows, mut tiles) = (Vec::new(), Vec::new());
    for arm in record.plans.len().saturating_sub(most)..record.plans.len() {
        let Some(Snapshot { rbm, .. }) = record.runs[record.runs_of(arm).start].latest.as_deref()
        else {
            continue;
        };
        let painter = Painter::links(
            &rbm.mask,
            super::palette::Colour::of_arm(record, arm).rgb(viewing.dark),
            viewing.dark,
        );
        rows.push(record.experiment.arms[arm].name.clone());
        tiles.extend(
            viewing
                .telling_units(rbm, COLUMNS, COLUMNS)
                .into_iter()
                .map(|unit| painter.tile(rbm, unit)),
        );
        tiles.resize(COLUMNS * rows.len(), Tile::blank(viewing));
    }
    let size = [COLUMNS, rows.len()];
    Sheet {
        title: "Masks".to_owned(),
        rows,
        ..Sheet::plain(viewing, tiles, size)
    }
}

/// Shows a few of `shown`'s units, and returns their numbers too. `steady` is the moment that decides which units.
/// Without a lens, links are drawn in `colour`.
pub fn some_units(
    [shown, steady]: [&Snapshot; 2],
    lens: Option<Lens>,
    colour: Rgb,
    viewing: &ViewOptions,
    size: [usize; 2],
) -> (Sheet, Vec<usize>) {
    let units = viewing.telling_units(&steady.rbm, size[0] * size[1], size[0]);
    let painter = match lens {
        Some(lens) => Painter::new(lens, shown, shown, viewing),
        None => Painter::links(&shown.rbm.mask, colour, viewing.dark),
    };
    let tiles = units
        .iter()
        .map(|&unit| painter.tile(&shown.rbm, unit))
        .collect();
    (Sheet::plain(viewing, tiles, size), units)
}

/// Puts each arm's masks, filters and samples side by side. All those sheets must be of one size.
pub fn overview(title: &str, arms: &[(String, [Sheet; 3])]) -> Option<Sheet> {
    let (first, mut rows, mut tiles) = (&arms.first()?.1[0], Vec::new(), Vec::new());
    let columns = first.columns();
    for (name, groups) in arms {
        for line in 0..first.rows.len() {
            rows.push(if line == 0 {
                name.clone()
            } else {
                String::new()
            });
            for group in groups {
                tiles.extend_from_slice(group.tiles.get(line * columns..(line + 1) * columns)?);
            }
        }
    }
    let headings = ["Mask", "Filters", "Samples"].map(str::to_owned).to_vec();
    Some(Sheet {
        title: title.to_owned(),
        shape: first.shape,
        rows,
        headings,
        tiles,
        legend: Legend::default(),
    })
}

/// Shows how many units link to each pixel, and how each pixel is related to `pixel` in the data and in the model.
pub fn pixel_maps(rbm: &Rbm, pixel: usize, viewing: &ViewOptions) -> Sheet {
    let users = rbm.mask.pixel_use(viewing.shape.pixels());
    let most = users.iter().copied().max().unwrap_or(0).max(1);
    let users = users.into_iter().map(|users| users as f32).collect();
    let mut tiles = vec![Tile::new(users, |users| AMOUNT.at(users / most as f32))];
    let mut headings = vec![format!("Units linked: 0 to {most}")];
    if let Some(train) = &viewing.data.train {
        let signed = |values: Vec<f32>| relations(values, pixel);
        let coupled = couplings(rbm, train, pixel)
            .into_iter()
            .map(|value| value.unwrap_or(f32::NAN));
        tiles.extend([
            signed(correlations(&viewing.data, pixel)),
            signed(coupled.collect()),
        ]);
        headings.extend(["In the data", "In the model"].map(str::to_owned));
    }
    Sheet {
        title: format!(
            "The units at each pixel, and what goes with {}",
            viewing.data.pixel_name(pixel)
        ),
        shape: viewing.shape,
        rows: vec![String::new()],
        legend: Legend {
            scale: (tiles.len() > 1)
                .then(|| (&*DIVERGING, "against".to_owned(), "with".to_owned())),
            keys: Vec::from_iter((tiles.len() > 1).then(|| (ABSENT, "no unit".to_owned()))),
        },
        headings,
        tiles,
    }
}
