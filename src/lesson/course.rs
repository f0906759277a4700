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

/// The lessons of the short course, which takes a quarter of an hour.
pub const SHORT_PATH: [&str; 3] = ["lesson-1", "lesson-3", "lesson-5"];

/// The name and title of each lesson that can follow this one: the next in `SHORT_PATH`, if there is one, and then the
/// next by number.
pub fn following(lesson: &Lesson) -> Vec<(&'static str, &'static str)> {
    let mut rest = COURSE
        .iter()
        .skip_while(|(_, other)| other.title != lesson.title)
        .map(|(name, lesson)| (*name, lesson.title.as_str()));
    let is_short = |(name, _): &(&str, &str)| SHORT_PATH.contains(name);
    let on_path = rest.next().filter(is_short);
    let short = on_path.and_then(|_| rest.clone().find(is_short));
    short.into_iter().chain(rest.next()).collect()
}
