//! Formats that are recognised but not read. The error message for each says how to convert it.

#[derive(Debug, thiserror::Error)]
#[error("this is {kind}; {way}")]
pub struct OtherFormat {
    kind: &'static str,
    way: &'static str,
}

const SPREADSHEET: [&str; 2] = [
    "an .xls, .xlsb or .ods spreadsheet",
    "save it as .xlsx or as CSV",
];
const SAVE_AS_CSV: &str = "save its table as CSV";
const SAVE_AS_FASTA: &str = "save the alignment as FASTA";
const UNPACK: &str = "unpack it first, or pack it with gzip";

impl OtherFormat {
    /// Recognises a format from a file's first bytes. `text` is those bytes decoded as text.
    pub fn of(head: &[u8], text: &str) -> Option<Self> {
        let start: String = text
            .chars()
            .filter(|letter| !letter.is_whitespace())
            .take(16)
            .collect();
        let start = start.to_ascii_lowercase();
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
            _ if start.starts_with("%%matrixmarket") => [
                "a Matrix Market file",
                "convert it with `scipy.sparse.save_npz('rows.npz', scipy.io.mmread(path).tocsr())`",
            ],
            _ if ["{\"", "[{", "[["]
                .iter()
                .any(|opening| start.starts_with(opening)) =>
            {
                [
                    "a JSON file",
                    "convert it with `pandas.read_json(path).to_csv('rows.csv')`, and `lines=True` for JSON Lines",
                ]
            }
            _ if start.starts_with("#stockholm") => ["a Stockholm alignment", SAVE_AS_FASTA],
            _ if start.starts_with("clustal") => ["a Clustal alignment", SAVE_AS_FASTA],
            _ if start.starts_with("#nexus") => ["a NEXUS file", SAVE_AS_FASTA],
            _ if head.starts_with(b"SQLite format") => ["an SQLite database", SAVE_AS_CSV],
            _ if head.starts_with(b"ARROW1") => ["a Feather or Arrow file", SAVE_AS_CSV],
            _ if head.starts_with(b"$FL2") => ["an SPSS file", SAVE_AS_CSV],
            _ if head.starts_with(b"<stata_dta>") => ["a Stata file", SAVE_AS_CSV],
            _ if head.starts_with(b"RDX") || head.starts_with(b"X\n\0\0") => {
                ["an R data file", SAVE_AS_CSV]
            }
            _ if head.starts_with(b"%PDF") => {
                ["a PDF document", "copy its table into a spreadsheet"]
            }
            _ => return None,
        };
        Some(Self { kind, way })
    }

    /// Recognises a zip-based format from the name of a file in the archive.
    pub fn of_archive_with(name: &str) -> Option<Self> {
        let [kind, way] = match name {
            "xl/workbook.bin" | "content.xml" => SPREADSHEET,
            _ if name.ends_with("/data.pkl") => [
                "a PyTorch file",
                "convert it with `numpy.save('rows.npy', torch.load(path).numpy())`",
            ],
            _ => return None,
        };
        Some(Self { kind, way })
    }
}
