//! A table that another format's reader writes as text, so that one reader serves them all.

use crate::Cause;
use crate::raw::{RawRows, ReadRequest};
use rbmscope_core::settings::{Key, Separator, Settings};

#[derive(Default)]
pub struct TableText {
    text: String,
    lines: usize,
}

impl TableText {
    /// Writes a row on this line, counted from 1, so that messages name the line of the original file.
    pub fn write_row<'a>(&mut self, line: usize, cells: impl Iterator<Item = &'a str>) {
        self.text.extend(std::iter::repeat_n(
            '\n',
            line.saturating_sub(self.lines + 1),
        ));
        self.lines = line.max(self.lines + 1);
        for (place, cell) in cells.enumerate() {
            self.text.extend((place > 0).then_some('\t'));
            if cell.contains(|letter: char| letter == '"' || letter.is_control()) {
                self.text += &format!(
                    "\"{}\"",
                    cell.replace(char::is_control, " ").replace('"', "\"\"")
                );
            } else {
                self.text += cell;
            }
        }
        self.text.push('\n');
    }

    pub fn read(&self, request: ReadRequest<'_>) -> Result<RawRows, Cause> {
        let settings = &Settings {
            separator: Separator::Tab,
            ..request.settings.clone()
        };
        let mut raw = super::read(
            &self.text,
            false,
            ReadRequest {
                settings,
                ..request
            },
        )?;
        raw.findings
            .retain(|finding| finding.key != Some(Key::Separator));
        Ok(raw)
    }
}
