//! Aligned sequences in FASTA format, including A2M and A3M, whose lower-case letters and dots are insertions.

use crate::Cause;
use crate::raw::{FileText, Purpose, RawRows, ReadRequest, check_size};
use crate::text::{lines, shorten};
use rbmscope_core::dataset::numbers::Numbers;
use rbmscope_platform::memory;

/// The letter of a site that is not known.
const UNKNOWN: u8 = b'?';
const NUCLEOTIDES: &[u8] = b"ACGTU-";

fn is_letter(letter: char) -> bool {
    letter.is_ascii_alphabetic() || "-.*?".contains(letter)
}

/// True if a line that begins with `>` comes early, and letters follow it.
pub fn is_like(start: &str) -> bool {
    let mut filled = lines(start)
        .map(|(line, _)| line.trim())
        .filter(|line| !line.is_empty() && !line.starts_with(';'));
    filled.by_ref().take(4).any(|line| line.starts_with('>'))
        && filled.next().is_none_or(|line| {
            line.chars()
                .all(|letter| is_letter(letter) || letter == ' ')
        })
}

pub fn read(text: &str, request: ReadRequest<'_>) -> Result<RawRows, Cause> {
    memory::check(2 * text.len())?;
    let mut sequences: Vec<(&str, Vec<u8>)> = Vec::new();
    for (line, number) in lines(text)
        .map(|(line, number)| (line.trim(), number))
        .filter(|(line, _)| !line.starts_with(';'))
    {
        if let Some(name) = line.strip_prefix('>') {
            memory::push(&mut sequences, (name, Vec::new()))?;
        } else if let Some((_, letters)) = sequences.last_mut() {
            if let Some(other) = line
                .chars()
                .find(|&letter| !is_letter(letter) && !letter.is_whitespace())
            {
                return Err(Cause::NotALetter {
                    letter: other.to_string(),
                }
                .at_line(number));
            }
            letters.extend(
                line.bytes()
                    .filter(|&letter| is_letter(letter.into()) && letter != b'*'),
            );
        }
    }
    drop_insertions(&mut sequences);
    let sites = sequences.first().map_or(0, |(_, letters)| letters.len());
    if let Some((name, letters)) = sequences.iter().find(|(_, letters)| letters.len() != sites) {
        return Err(Cause::NotAligned {
            name: shorten(name),
            sites: letters.len(),
            first: sites,
        });
    }
    check_size(sequences.len(), sites)?;

    let upper = |letter: &u8| {
        if *letter == b'.' {
            b'-'
        } else {
            letter.to_ascii_uppercase()
        }
    };
    let mut letters = memory::collect(
        sequences.len() * sites,
        sequences.iter().flat_map(|(_, letters)| letters).map(upper),
    )?;
    mark_unknown(&mut letters);
    let mut is_used = [false; 256];
    letters
        .iter()
        .for_each(|&letter| is_used[usize::from(letter)] = true);
    let alphabet: Vec<u8> = (0..=u8::MAX)
        .filter(|&letter| is_used[usize::from(letter)])
        .collect();
    letters
        .iter_mut()
        .for_each(|letter| *letter = alphabet.partition_point(|other| other < letter) as u8);
    let words: Vec<String> = alphabet
        .iter()
        .map(|&letter| char::from(letter).to_string())
        .collect();
    let names = || FileText {
        rows: sequences
            .iter()
            .map(|(name, _)| vec![(*name).to_owned()])
            .collect(),
        ..FileText::default()
    };
    Ok(RawRows {
        categories: vec![words; sites],
        is_alignment: true,
        text: (request.purpose == Purpose::Completion).then(names),
        ..RawRows::new(sites, Numbers::Bytes(letters))
    })
}

/// Removes lower-case letters and dots, if there are lower-case letters and the rest makes an alignment.
fn drop_insertions(sequences: &mut [(&str, Vec<u8>)]) {
    let is_aligned = |letter: &u8| !letter.is_ascii_lowercase() && *letter != b'.';
    let mut lengths = sequences
        .iter()
        .map(|(_, letters)| letters.iter().filter(|letter| is_aligned(letter)).count());
    let first = lengths.next().unwrap_or(0);
    let has = |like: fn(&u8) -> bool| {
        sequences
            .iter()
            .any(|(_, letters)| letters.iter().any(like))
    };
    if has(u8::is_ascii_lowercase)
        && has(u8::is_ascii_uppercase)
        && lengths.all(|length| length == first)
    {
        sequences
            .iter_mut()
            .for_each(|(_, letters)| letters.retain(is_aligned));
    }
}

/// Replaces the letters that stand for several nucleotides or amino acids, such as `N` in DNA and `X` in a protein.
fn mark_unknown(letters: &mut [u8]) {
    let count = |wanted: &[u8]| {
        letters
            .iter()
            .filter(|letter| wanted.contains(letter))
            .count()
    };
    let are_nucleotides = 10 * count(b"ACGTUN") > 9 * (letters.len() - count(b"-?"));
    for letter in letters {
        if if are_nucleotides {
            !NUCLEOTIDES.contains(letter)
        } else {
            b"XBZJ".contains(letter)
        } {
            *letter = UNKNOWN;
        }
    }
}
