//! Slips that the parser would take for a path to open in the window, and so explain wrongly.

use std::ffi::OsString;
use std::path::Path;

use clap::Command;
use clap::error::{Error, ErrorKind};

use rbmscope_lab::experiment::presets::Preset;

pub(super) fn find(
    mut program: Command,
    arguments: impl Iterator<Item = OsString>,
) -> Option<Error> {
    let words: Vec<String> = arguments
        .skip(1)
        .map(|word| word.to_string_lossy().into_owned())
        .collect();
    let commands: Vec<&str> = program.get_subcommands().map(Command::get_name).collect();
    let is_command = |word: &String| word == "help" || commands.contains(&word.as_str());
    let first = words.first().filter(|first| !is_command(first))?;
    let (kind, message) = if first.starts_with('-') {
        let asks_for_help = ["-h", "--help", "-V", "--version", "--"].contains(&first.as_str());
        let command = words
            .iter()
            .find(|word| is_command(word))
            .filter(|_| !asks_for_help)?;
        let message =
            format!("`{first}` must follow the command, as in `rbmscope {command} … {first} …`");
        (ErrorKind::UnknownArgument, message)
    } else {
        let likeness = |command: &&&str| strsim::jaro_winkler(command, &first.to_lowercase());
        let closest = commands
            .iter()
            .max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        let closest = closest.filter(|command| likeness(command) > 0.85);
        let opens = Path::new(first).exists()
            || first.contains(['.', '/', '\\'])
            || Preset::find(first).is_some();
        let has_more = words
            .get(1)
            .is_some_and(|second| !second.starts_with("--threads"));
        if opens || closest.is_none() && !has_more {
            return None;
        }
        let guess = closest
            .map(|command| format!(" Did you mean `{command}`?"))
            .unwrap_or_default();
        let message = format!(
            "there is no command `{first}`.{guess} The commands are {}.",
            commands.join(", ")
        );
        (ErrorKind::InvalidSubcommand, message)
    };
    Some(program.error(kind, message))
}
