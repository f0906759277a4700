//! The experiments that ship in the program.

use rbmscope_core::settings::{Key, SourceName};

use super::Experiment;

const QUICK: &str = "-quick";
const ON_DIGITS: &str = "-digits";
/// The training rows of the built-in digits.
const DIGITS_ROWS: usize = 4000;

pub struct Preset {
    pub name: &'static str,
    pub group: &'static str,
    /// The paper's figures and tables that the preset reproduces, if any.
    pub makes: &'static str,
    /// The `KEY=VALUE` settings that shorten a long preset to about a minute.
    pub quick: &'static [&'static str],
    pub text: &'static str,
}

macro_rules! presets {
    ($($group:literal { $($name:literal $makes:literal [$($quick:literal)*])* })*) => {
        &[$($(Preset {
            name: $name, group: $group, makes: $makes, quick: &[$($quick),*],
            text: include_str!(concat!("../../presets/", $name, ".toml")),
        },)*)*]
    };
}

/// All presets. The window opens on the first.
pub static PRESETS: &[Preset] = presets! {
    "Start here" {
        "opening" "" []
        "planted" "" []
        "penguins" "" []
        "paint-wiring" "" []
        "own-drawings" "" []
        "see-network" "" []
        "see-slow-motion" "" []
        "race" "" []
    }
    "Does wiring matter?" {
        "fair-race" "" ["seeds=1" "epochs=4"]
        "formula-race" "" ["seeds=1" "epochs=4"]
        "shuffled" "" []
        "ising" "" []
        "wide-sparse" "" ["seeds=1" "epochs=4"]
        "fair-race-thesis" "" ["seeds=1" "epochs=4"]
        "patterns" "" []
    }
    "Can a model find its wiring?" {
        "ncg" "" []
        "ncg-bars" "" []
        "budget-race" "" ["seeds=1" "epochs=7"]
        "budget-sweep" "" ["seeds=1" "epochs=4"]
        "budget-likelihood" "" ["seeds=1"]
        "future-starts" "" []
        "future-schedules" "" []
        "future-threshold" "" []
    }
    "How good can an RBM be?" {
        "best-likelihood" "" ["seeds=1" "epochs=20"]
        "best-accuracy" "" ["seeds=1" "epochs=6"]
        "persistent" "" []
    }
    "Which fixed pattern is best?" {
        "thesis-4-2" "Thesis, figure 4.2" []
        "thesis-4-3" "Thesis, figure 4.3" []
        "thesis-4-4" "Thesis, figure 4.4" []
        "thesis-4-5" "Thesis, figure 4.5" ["seeds=5"]
        "thesis-4-6a" "Thesis, figure 4.6a" ["seeds=10"]
        "thesis-4-6b" "Thesis, figure 4.6b" ["seeds=6"]
        "thesis-4-7" "Thesis, figure 4.7" ["seeds=1" "epochs=8" "data.rows=10000"]
    }
    "Does the thesis's NCG hold up?" {
        "thesis-5-1" "Thesis, figure 5.1" []
        "thesis-5-2" "Thesis, figures 5.2 and 5.3" ["seeds=1" "epochs=8"]
        "thesis-5-4" "Thesis, figures 5.4 and 5.5" ["seeds=1" "epochs=16"]
        "thesis-5-6" "Thesis, figures 5.6 and 5.7" ["seeds=1"]
        "thesis-5-8" "Thesis, figures 5.8 and 5.9" ["seeds=2"]
        "thesis-5-10" "Thesis, figures 5.10 and 5.11" ["seeds=1"]
        "control-small-start" "" ["seeds=1"]
        "control-random-mask" "" ["seeds=2"]
        "control-many-seeds" "" ["seeds=4"]
    }
    "Can the likelihood be measured?" {
        "thesis-table-3-1" "Thesis, table 3.1, figure 3.3" []
        "thesis-table-3-2" "Thesis, table 3.2, figure 3.4" ["epochs=150"]
    }
    "What stops overfitting?" {
        "pan-table-1" "Pan et al., table I" ["seeds=2"]
        "pan-table-2" "Pan et al., table II, figures 2 to 4" ["seeds=2"]
        "pan-table-3" "Pan et al., table III, figures 5 to 7" ["seeds=1"]
        "scarce-100" "" []
        "scarce-500" "" []
    }
};

/// A preset, optionally shortened or with the built-in digits in place of MNIST.
#[derive(Clone, Copy)]
pub struct Variant {
    pub preset: &'static Preset,
    pub quick: bool,
    pub on_digits: bool,
}

impl Preset {
    /// `name` may end in `-quick`, `-digits` or `-quick-digits`, where the preset has such a variant.
    pub fn find(name: &str) -> Option<Variant> {
        let near = PRESETS
            .iter()
            .filter(|preset| name.to_ascii_lowercase().starts_with(preset.name));
        near.flat_map(Self::variants)
            .find(|variant| variant.name().eq_ignore_ascii_case(name))
    }

    pub fn variants(&'static self) -> impl Iterator<Item = Variant> {
        let all = [(false, false), (true, false), (false, true), (true, true)].into_iter();
        let offered = all.filter(move |&(quick, on_digits)| {
            (!quick || !self.quick.is_empty()) && (!on_digits || self.needs_mnist())
        });
        offered.map(move |(quick, on_digits)| Variant {
            preset: self,
            quick,
            on_digits,
        })
    }

    pub fn experiment(&self) -> Experiment {
        Experiment::parse(self.text).expect("a test parses every preset")
    }

    pub fn needs_mnist(&self) -> bool {
        SourceName::of(&self.experiment().shared_settings().source) == SourceName::Mnist
    }

    /// The comments at the top of the preset's file, which say what was chosen where the paper gives no value.
    pub fn notes(&self) -> String {
        self.text
            .lines()
            .map_while(|line| line.strip_prefix("# "))
            .collect::<Vec<_>>()
            .join(" ")
    }
}

impl Variant {
    pub fn name(&self) -> String {
        [
            self.preset.name,
            if self.quick { QUICK } else { "" },
            if self.on_digits { ON_DIGITS } else { "" },
        ]
        .concat()
    }

    pub fn experiment(&self) -> Experiment {
        let (mut experiment, mut caveats) = (self.preset.experiment(), Vec::new());
        let mut set = |assignment: &str| {
            experiment
                .set(assignment)
                .expect("a test makes every variant")
        };
        if self.on_digits {
            set("data.source=digits");
            caveats.push("Built-in digits in place of MNIST");
        }
        if self.quick {
            self.preset.quick.iter().copied().for_each(&mut set);
            set("measure.refine=false");
            caveats.push("Quick version");
        }
        if self.on_digits && experiment.shared_settings().rows > Some(DIGITS_ROWS) {
            experiment.shared.remove(Key::Rows.setting());
        }
        Experiment {
            caveat: caveats.join(" · "),
            ..experiment
        }
    }

    pub fn text(&self) -> String {
        if self.quick || self.on_digits {
            self.experiment().to_string()
        } else {
            self.preset.text.to_owned()
        }
    }
}
