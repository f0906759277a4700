//! Formats that are recognised but not read. The error message for each says how to convert it.

#[derive(Debug, thiserror::Error)]
#[error("this is {kind}; {way}")]
pub struct OtherFormat {
    kind: &'static str,
    way: &'static str,
}

const SPREADSHEET: [&str; 2] = ["a spreadsheet", "save its rows as CSV"];
const UNPACK: &str = "unpack it first, or pack it with gzip";

impl OtherFormat {
    /// Recognises a format from a file's first bytes. `text` is those bytes decoded as text.
    pub fn of(head: &[u8], text: &str) -> Option<Self> {
        let [kind, way] = match head {
            [0x80, 2..=5, ..] => [
                "a Python pickle or an old PyTorch file",
                "load it in Python and save its rows with `numpy.save`",
            ],
            [0x89, b'H', b'D', b'F', ..] => [
                "an HDF5 file",
                "convert it with `numpy.save('rows.npy', h5py.File(path)[name])`",
            ],
            [b'P', b'A', b'R', b'1', ..] => [
                "a Parquet file",
                "convert it with `pandas.read_parquet(path).to_csv('rows.csv')`",
            ],
            [0xd0, 0xcf, 0x11, 0xe0, ..] => SPREADSHEET,
            [b'B', b'Z', b'h', b'1'..=b'9', b'1', b'A', ..] => {
                ["a bzip2 file", "unpack it first with `bunzip2`"]
            }
            [0xfd, b'7', b'z', b'X', b'Z', ..] => ["an xz file", UNPACK],
            [0x28, 0xb5, 0x2f, 0xfd, ..] => ["a Zstandard file", UNPACK],
            _ if head.get(257..262) == Some(b"ustar") => ["a tar archive", "unpack it first"],
            _ if head.starts_with(b"MATLAB ") => [
                "a MATLAB file",
                "save its rows as CSV with `writematrix`, or with `numpy.save('rows.npy', scipy.io.loadmat(path)[name])`",
            ],
            _ if is_fasta(text) => [
                "a FASTA file",
                "write each aligned sequence as a line of a CSV file, with a comma between its letters",
            ],
            _ => return None,
        };
        Some(Self { kind, way })
    }

    /// Recognises a zip-based format from the name of a file in the archive.
    pub fn of_archive_with(name: &str) -> Option<Self> {
        let [kind, way] = match name {
            "xl/workbook.xml" | "content.xml" => SPREADSHEET,
            _ if name.ends_with("/data.pkl") => [
                "a PyTorch file",
                "convert it with `numpy.save('rows.npy', torch.load(path).numpy())`",
            ],
            _ => return None,
        };
        Some(Self { kind, way })
    }
}

fn is_fasta(text: &str) -> bool {
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let is_residue = |letter: char| letter.is_ascii_alphabetic() || "-.*".contains(letter);
    lines.next().is_some_and(|line| line.starts_with('>'))
        && lines
            .next()
            .is_some_and(|line| line.chars().all(is_residue))
}
