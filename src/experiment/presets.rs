//! The experiments that ship in the program.

use super::Experiment;

pub struct Preset {
    pub name: &'static str,
    pub text: &'static str,
}

macro_rules! presets {
    ($($name:literal),* $(,)?) => {
        &[$(Preset { name: $name, text: include_str!(concat!("../../assets/presets/", $name, ".toml")) }),*]
    };
}

/// The window opens on the first.
pub static PRESETS: &[Preset] = presets!["race", "patterns", "ncg", "ncg-bars", "ncg-mnist"];

impl Preset {
    pub fn find(name: &str) -> Option<&'static Self> {
        PRESETS.iter().find(|preset| preset.name.eq_ignore_ascii_case(name))
    }

    pub fn experiment(&self) -> Experiment {
        Experiment::parse(self.text).expect("a test parses every preset")
    }
}
