//! The client against a server on this machine, each of whose folders misbehaves in its own way.

use std::io::{BufRead, BufReader, Read};
use std::net::{TcpListener, TcpStream};
use std::time::Duration;

use super::*;
use crate::download::RemoteSet;
use rbmscope_core::dataset::hex;
use sha2::{Digest, Sha256};

fn content() -> Vec<u8> {
    idx_bytes(&[1, 1, 1], &[5])
}

fn answer(mut stream: TcpStream) -> std::io::Result<()> {
    let lines = BufReader::new(&stream).lines().map_while(Result::ok);
    let request: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    let (folder, good) = (
        request[0].split('/').nth(1).unwrap_or_default(),
        gzip(&content()),
    );
    let (status, body) = match folder {
        "forbidden" => ("403 Forbidden", Vec::new()),
        "moved" => ("302 Found\r\nLocation: /good/file", Vec::new()),
        "page" => ("200 OK", b"<!DOCTYPE html><title>Sign in</title>".to_vec()),
        "other" => ("200 OK", gzip(b"something else")),
        _ => ("200 OK", good),
    };
    write!(
        stream,
        "HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
        body.len()
    )?;
    stream.write_all(if ["cut", "stall"].contains(&folder) {
        &body[..9]
    } else {
        &body
    })?;
    // Says no more until the client hangs up.
    if folder == "stall" {
        stream.read(&mut [0]).map(drop)
    } else {
        Ok(())
    }
}

/// Downloads into a new folder from these folders of the server, and counts the files that arrive.
fn fetch(mirrors: &[&str], on_progress: &dyn Fn(f64) -> bool) -> (Result<(), String>, usize) {
    let (listener, folder) = (
        TcpListener::bind("127.0.0.1:0").unwrap(),
        tempfile::tempdir().unwrap(),
    );
    let (address, sum) = (
        listener.local_addr().unwrap(),
        hex(&Sha256::digest(content())),
    );
    std::thread::spawn(move || {
        listener
            .incoming()
            .flatten()
            .for_each(|stream| _ = std::thread::spawn(|| answer(stream)))
    });
    // The stalled server never sends the rest, so the time runs out on a machine of any speed.
    let patience = Duration::from_millis(if mirrors == ["stall"] { 20 } else { 600_000 });
    let mirrors = mirrors
        .iter()
        .map(|mirror| format!("http://{address}/{mirror}/"))
        .collect();
    let outcome = RemoteSet {
        mirrors,
        sums: [&sum; 4],
        patience,
    }
    .fetch_missing(folder.path(), on_progress);
    (
        outcome.map_err(|error| error.to_string()),
        folder.path().read_dir().unwrap().count(),
    )
}

#[test]
fn a_failed_download_leaves_nothing_and_says_why_and_what_to_put_where() {
    for (mirror, cause) in [
        ("forbidden", "403"),
        ("cut", "was cut"),
        ("stall", "stalled"),
        ("page", "web page"),
        ("other", "checksum"),
    ] {
        let (outcome, files) = fetch(&[mirror], &|_| true);
        let message = outcome.unwrap_err();
        assert!(
            message.contains(cause) && message.contains("t10k-labels-idx1-ubyte.gz in this folder"),
            "{message}"
        );
        assert_eq!(files, 0);
    }
}

#[test]
fn a_download_goes_on_to_the_next_mirror_and_follows_a_redirect() {
    let shares = std::cell::RefCell::new(Vec::new());
    let note = |share: f64| {
        shares.borrow_mut().push(share);
        true
    };
    assert_eq!(
        fetch(&["forbidden", "cut", "page", "other", "moved"], &note),
        (Ok(()), 4)
    );
    assert!((shares.borrow().last().unwrap() - 1.0).abs() < 1e-9);
}

#[test]
fn a_cancelled_download_keeps_only_whole_files() {
    let (outcome, files) = fetch(&["good"], &|share| share < 0.9);
    assert!(outcome.unwrap_err().contains("cancelled"));
    assert_eq!(files, 2);
}
