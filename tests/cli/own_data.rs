//! Reading data on the command line.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use serde_json::{Value, json};

use super::*;

fn inspect(place: &Path, arguments: &str) -> Value {
    let all: Value = serde_json::from_str(&succeed(&mut rbmscope(
        place,
        &format!("inspect --json {arguments}"),
    )))
    .unwrap();
    ["rows", "pixels", "width", "height", "classes", "mean"]
        .iter()
        .map(|key| all[key].clone())
        .collect()
}

#[test]
fn inspect_says_what_was_read_and_takes_corrections() {
    let place = place_with("format = 1\ndata = { source = 't.csv', width = 2 }");
    let place = place.path();
    std::fs::write(
        place.join("t.csv"),
        "id,a,b,c,d,e,f,kind\n7,0,16,0,0,16,16,cat\n8,0,0,0,0,0,0,dog\n",
    )
    .unwrap();
    assert_eq!(inspect(place, "t.csv"), json!([2, 3, 3, 1, 2, 0.5]));
    assert_eq!(inspect(place, "e.toml"), json!([2, 6, 2, 3, 2, 0.25]));
    assert_eq!(
        inspect(
            place,
            "t.csv --set data.label_column=none --set data.high=32"
        ),
        json!([2, 6, 6, 1, 0, 0.125])
    );
    let text = succeed(&mut rbmscope(place, "inspect e.toml"));
    assert!(
        text.contains("Labels are column 8 (`kind`)") && text.contains("divided by 16"),
        "{text}"
    );
    fail(
        place,
        "inspect t.csv --set data.width=4",
        1,
        &["t.csv", "6 values"],
    );
    fail(
        place,
        "run t.csv --out refused --set data.width=4",
        1,
        &["t.csv", "6 values"],
    );
}

#[test]
fn one_row_of_constant_columns_trains_with_a_larger_batch() {
    let place = place_with(
        "format = 1\nepochs = 200\ndata = { source = 't.csv', width = 5 }\ntrain = { batch = 50, rate = 0.5 }",
    );
    std::fs::write(place.path().join("t.csv"), "5,5,5,5,5\n").unwrap();
    succeed(&mut rbmscope(place.path(), "run e.toml --out out"));
    assert!(
        metrics(&place.path().join("out"))[&("main".into(), "200".into(), "nll".into())][0] < 0.1
    );
}

#[test]
fn a_run_on_a_table_reopens_and_replays() {
    let place = place_with("format = 1\nepochs = 5\ndata = { source = 't.csv', labels = true }");
    let place = place.path();
    std::fs::write(
        place.join("t.csv"),
        "id,a,b,c,kind\n7,0,16,0,cat\n8,16,0,3,dog\n",
    )
    .unwrap();
    succeed(&mut rbmscope(place, "run e.toml --out first"));
    succeed(&mut rbmscope(
        place,
        "plot first --metric accuracy --out accuracy.svg",
    ));
    succeed(&mut rbmscope(
        place,
        "run first/experiment.toml --out second",
    ));
    assert_eq!(
        metrics(&place.join("first")),
        metrics(&place.join("second"))
    );
}

#[test]
fn features_train_the_next_layer() {
    let layer = "format = 1\nepochs = 3\nmeasure = { nll = 'off', every = 3 }\ntrain = { batch = 20, rate = 0.1, steps = 1 }\n\
        model = { hidden = 49, init_scale = 0.1 }\ndata.source = 'digits'";
    let place = place_with(layer);
    let place = place.path();
    succeed(&mut rbmscope(place, "run e.toml --out first"));
    succeed(&mut rbmscope(
        place,
        "features first/main/seed-0/model.npz --data digits --out features.npz",
    ));
    assert_eq!(
        inspect(place, "features.npz").as_array().unwrap()[..5],
        [4000, 49, 7, 7, 10]
    );
    succeed(&mut rbmscope(
        place,
        "run e.toml --out second --set data.source=features.npz --set data.labels=true",
    ));
    let accuracy = metrics(&place.join("second"))
        [&("main".into(), "3".into(), "accuracy_exact_test".into())][0];
    assert!(accuracy > 0.5, "{accuracy}");
}

#[test]
fn a_download_goes_through_the_proxy_and_a_refusal_says_which_files_to_put_where() {
    let (place, proxy) = (
        tempfile::tempdir().unwrap(),
        TcpListener::bind("127.0.0.1:0").unwrap(),
    );
    let mirror = TcpListener::bind("127.0.0.1:0").unwrap();
    let [proxy_address, mirror_address] =
        [&proxy, &mirror].map(|listener| listener.local_addr().unwrap());
    let (tell, asked) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        let (mut stream, _) = proxy.accept().unwrap();
        let lines = BufReader::new(&stream).lines().map(Result::unwrap);
        tell.send(
            lines
                .take_while(|line| !line.is_empty())
                .collect::<String>(),
        )
        .unwrap();
        stream
            .write_all(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n")
            .unwrap();
    });
    let mut command = rbmscope(place.path(), "inspect mnist");
    for name in ["NO_PROXY", "ALL_PROXY", "HTTPS_PROXY", "HTTP_PROXY"] {
        command.env_remove(name).env_remove(name.to_lowercase());
    }
    command
        .env("HTTP_PROXY", format!("http://{proxy_address}"))
        .env("RBMSCOPE_DATA", "sets");
    let output = command
        .env("RBMSCOPE_MIRROR", format!("http://{mirror_address}"))
        .output()
        .unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(
        asked
            .try_recv()
            .unwrap()
            .contains(&mirror_address.to_string())
    );
    assert_eq!(output.status.code(), Some(1));
    let folder = Path::new("sets").join("mnist").display().to_string();
    assert!(
        message.contains(&folder) && message.contains("Put train-images-idx3-ubyte.gz"),
        "{message}"
    );
}

#[test]
#[cfg(target_os = "linux")]
fn without_a_display_it_points_to_run() {
    let output = rbmscope(Path::new("."), "").env_clear().output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("`rbmscope run`"));
}
