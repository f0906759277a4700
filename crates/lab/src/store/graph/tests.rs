use rbmscope_core::dataset::Dataset;
use rbmscope_core::kernel::Mask;

use crate::store::read_mask;

fn read(text: &str, hidden: Option<usize>) -> Result<Mask, String> {
    let place = tempfile::tempdir().unwrap();
    std::fs::write(place.path().join("edges.csv"), text).unwrap();
    let mut data = Dataset::without_rows(4, 1, 0);
    data.column_names = ["age", "Body mass", "=sum", "h1"].map(str::to_owned).into();
    read_mask(&place.path().join("edges.csv"), &data, hidden).map_err(|error| error.to_string())
}

#[test]
fn edge_lists_read_the_same_in_every_spelling() {
    let links = [(0, 0), (0, 1), (1, 1), (1, 2), (2, 3)];
    let mask =
        |hidden: usize| Mask::from_fn(hidden, 4, |unit, pixel| links.contains(&(unit, pixel)));
    for text in [
        "source,target,weight\nhidden_0,age,1\nhidden_0,Body mass,0\nhidden_1,BODY MASS,-2\nhidden_1,'=sum,1\nhidden_2,h1,1\nhidden_2,label:cat,1",
        "\u{feff}My wiring;;\r\n;;\r\nFrom;To;Weight\r\nv0;U9;0,5\r\nU9;v1;1\r\n;;\r\nU10;v1;1\r\nU10;v2;1\r\nU11;v3;1\r\n",
        ",weight,source,target\n0,1.0,0,4\n1,1.0,1,4\n2,1.0,1,5\n3,1.0,2,5\n4,1.0,3,6",
        "0 4 {}\n4 1 {'weight': 1.0, 'kind': 'a'}\n1 5 {}\n5 2 {}\n3 6 {}\n",
        "# hidden units first\n0\t3\n0\t4\n1\t4\n1\t5\n2\t6\n",
        "qubit1,qubit2\n8,12\n12,9\n9,13\n13,10\n100,101\n",
        "source;target;weight\nhidden_0;v0;0,6\nhidden_0;v1;0,5\nhidden_1;v1;0,1\nhidden_1;v2;-1,5\nhidden_2;v3;0,2",
        "unit,pixel\n0,0\n0,1\n1,1\n1,2\n2,3",
        "Pixel,Unit\n1,1\n2,1\n2,2\n3,2\n4,3",
    ] {
        assert_eq!(read(text, None), Ok(mask(3)), "{text}");
    }
    assert_eq!(
        read("unit,pixel\n0,0\n0,1\n1,1\n1,2\n2,3", Some(5)),
        Ok(mask(5))
    );
    let without_pixel_2 = Mask::from_fn(2, 4, |unit, pixel| {
        [(0, 0), (0, 1), (1, 3)].contains(&(unit, pixel))
    });
    assert_eq!(read("0 4\n1 4\n3 5", None), Ok(without_pixel_2));
}

#[test]
fn a_graph_that_cannot_be_a_mask_is_refused_with_the_cause() {
    for (text, cause) in [
        ("0 4\n4 5\n5 0\n", "not bipartite: the edge from"),
        ("0 0\n0 2\n1 3\n", "headings `unit` and `pixel`"),
        (
            "source,target\nhidden_0,age\nage,v2",
            "not bipartite: line 3 joins `age` and `v2`",
        ),
        (
            "source,target\nhidden_0,age\nhidden_0,agee",
            "line 3 joins `hidden_0` and `agee`",
        ),
        (
            "source,target\nhidden_0,pixel_0\nhidden_0,pixel_9",
            "`pixel_9` is none of the data's 4",
        ),
        ("source,target\nhidden_99999999999,age", "a mask has 1 to"),
        (
            "source,target\nhidden_0,age\nhidden_1,",
            "line 3 names one node",
        ),
        ("source,target\n", "no edges"),
        ("p q\np r\ns r\n", "sides have 2 and 2 nodes"),
    ] {
        let message = read(text, None).unwrap_err();
        assert!(message.contains(cause), "{text}: {message}");
    }
}
