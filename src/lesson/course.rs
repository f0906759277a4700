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

/// The name of the lesson after this one.
pub fn following(lesson: &Lesson) -> Option<&'static str> {
    COURSE
        .iter()
        .skip_while(|(_, other)| other.title != lesson.title)
        .nth(1)
        .map(|(name, _)| *name)
}
