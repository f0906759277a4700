//! The built-in lessons, in their order.

use std::sync::LazyLock;

use super::{BUILT_IN, Lesson};

/// The built-in lessons, each with its name.
pub static COURSE: LazyLock<Vec<(&str, Lesson)>> = LazyLock::new(|| {
    BUILT_IN
        .iter()
        .filter_map(|&(name, _)| Some((name, Lesson::built_in(name)?)))
        .collect()
});

/// The way through them in a quarter of an hour.
pub const SHORT_PATH: [&str; 3] = ["lesson-1", "lesson-3", "lesson-5"];

/// The lesson after this one on the short path, with its title.
pub fn following_in_short(name: &str) -> Option<(&'static str, &'static str)> {
    let next = SHORT_PATH
        .iter()
        .skip_while(|on_path| **on_path != name)
        .nth(1)?;
    COURSE
        .iter()
        .find(|(name, _)| name == next)
        .map(|(name, lesson)| (*name, lesson.title.as_str()))
}

/// The name of the lesson after this one.
pub fn following(lesson: &Lesson) -> Option<&'static str> {
    COURSE
        .iter()
        .skip_while(|(_, other)| other.title != lesson.title)
        .nth(1)
        .map(|(name, _)| *name)
}
