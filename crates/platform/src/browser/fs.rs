//! An in-memory file system. The page holds only handles to files. A worker reads the files, and
//! returns to the page any that it wrote.
//!
//! A file that the user dropped on the page never changes. Each drop gets a folder of its own, which also has the
//! earlier files that the drop does not replace. An open experiment therefore keeps its data when another file of the
//! same name is dropped.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Cursor, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use js_sys::Map;
use wasm_bindgen::{JsCast, JsValue};

use super::host::{self, Blob};

#[derive(Clone)]
enum Content {
    Handle(Blob),
    Bytes(Rc<Vec<u8>>),
}

thread_local! {
    /// All files, by path. A folder exists only while it holds a file.
    static FILES: RefCell<BTreeMap<PathBuf, Content>> = RefCell::default();
    /// The paths written or removed since changes were last sent to the page.
    static ALTERED: RefCell<BTreeSet<PathBuf>> = RefCell::default();
    static NEWEST_DROP: Cell<u32> = const { Cell::new(0) };
    static VERSION: Cell<u64> = const { Cell::new(0) };
}

const DROPS: &str = "dropped";
/// The folders at the root. A path outside them is resolved relative to the newest drop's folder.
const TOP_FOLDERS: [&str; 5] = [DROPS, "downloads", "recovery", "temporary", "unpacked"];

fn drop_folder(number: u32) -> PathBuf {
    format!("/{DROPS}/{number}").into()
}

fn key(path: impl AsRef<Path>) -> PathBuf {
    let path = path.as_ref();
    let is_top = |name: &&str| path.starts_with(Path::new("/").join(name));
    let mut key = match TOP_FOLDERS.iter().any(is_top) {
        true => PathBuf::from("/"),
        false => drop_folder(NEWEST_DROP.get()),
    };
    for part in path.components() {
        match part {
            Component::Normal(name) => key.push(name),
            Component::ParentDir => _ = key.pop(),
            _ => {}
        }
    }
    key
}

fn content(path: impl AsRef<Path>) -> io::Result<Content> {
    let missing = || {
        io::Error::new(
            ErrorKind::NotFound,
            "no file of this name has been dropped or chosen",
        )
    };
    FILES
        .with_borrow(|files| files.get(&key(path)).cloned())
        .ok_or_else(missing)
}

fn set(path: PathBuf, content: Option<Content>) {
    FILES.with_borrow_mut(|files| match content {
        Some(content) => files.insert(path.clone(), content),
        None => files.remove(&path),
    });
    ALTERED.with_borrow_mut(|altered| altered.insert(path));
}

/// The first `most` files at or under a path.
fn under(path: impl AsRef<Path>, most: usize) -> Vec<PathBuf> {
    let root = key(path);
    FILES.with_borrow(|files| {
        let paths = files.range(root.clone()..).map(|(path, _)| path);
        paths
            .take_while(|path| path.starts_with(&root))
            .take(most)
            .cloned()
            .collect()
    })
}

pub fn absolute(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    Ok(key(path))
}

pub fn canonicalize(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    exists(&path)
        .then(|| key(path))
        .ok_or(ErrorKind::NotFound.into())
}

pub fn exists(path: impl AsRef<Path>) -> bool {
    !under(path, 1).is_empty()
}

pub fn is_file(path: impl AsRef<Path>) -> bool {
    content(path).is_ok()
}

pub fn is_dir(path: impl AsRef<Path>) -> bool {
    exists(&path) && !is_file(path)
}

pub fn length(path: impl AsRef<Path>) -> io::Result<u64> {
    Ok(match content(path)? {
        Content::Handle(blob) => blob.size() as u64,
        Content::Bytes(bytes) => bytes.len() as u64,
    })
}

pub fn modified(_: &Path) -> Option<std::time::SystemTime> {
    None
}

pub fn entries(folder: impl AsRef<Path>) -> io::Result<Vec<PathBuf>> {
    let root = key(&folder);
    let child = |path: PathBuf| {
        Some(
            folder
                .as_ref()
                .join(path.strip_prefix(&root).ok()?.iter().next()?),
        )
    };
    let mut entries: Vec<PathBuf> = under(&root, usize::MAX)
        .into_iter()
        .filter_map(child)
        .collect();
    entries.dedup();
    Ok(entries)
}

pub fn read(path: impl AsRef<Path>) -> io::Result<Vec<u8>> {
    let blob = match content(path)? {
        Content::Handle(blob) => blob,
        Content::Bytes(bytes) => return Ok(bytes.to_vec()),
    };
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(blob.size() as usize)?;
    let read = host::read_blob(&blob).map_err(|_| {
        io::Error::other("the browser cannot read the file; if it has changed, choose it again")
    })?;
    bytes.resize(read.length() as usize, 0);
    read.copy_to(&mut bytes);
    Ok(bytes)
}

pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    for file in under(from, usize::MAX) {
        let within = file.strip_prefix(key(from)).unwrap_or(&file);
        set(key(to.join(within)), Some(content(&file)?));
        set(file, None);
    }
    Ok(())
}

pub fn remove_file(path: impl AsRef<Path>) -> io::Result<()> {
    set(key(path), None);
    Ok(())
}

pub fn remove_dir_all(path: impl AsRef<Path>) -> io::Result<()> {
    under(path, usize::MAX)
        .into_iter()
        .try_for_each(remove_file)
}

pub fn remove_dir(_: &Path) -> io::Result<()> {
    Ok(())
}

pub fn create_dir_all(_: &Path) -> io::Result<()> {
    Ok(())
}

pub fn sync_folder(_: &Path) -> io::Result<()> {
    Ok(())
}

/// No real lock is needed, because only the job that creates a run folder ever sees that folder.
pub fn lock(path: &Path) -> io::Result<Option<File>> {
    File::create(path).map(Some)
}

pub fn new_folder_in(folder: &Path, prefix: &str) -> io::Result<PathBuf> {
    Ok(folder.join(format!(
        "{prefix}{}",
        (js_sys::Math::random() * 1e15) as u64
    )))
}

pub fn new_file_in(folder: &Path, prefix: &str) -> io::Result<PathBuf> {
    new_folder_in(folder, prefix)
}

pub fn temporary_files() -> PathBuf {
    "/temporary".into()
}

/// An open file in memory. Written bytes become the file's content when the `File` is dropped.
pub struct File {
    bytes: Cursor<Vec<u8>>,
    written_to: Option<PathBuf>,
}

impl File {
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        Ok(Self {
            bytes: Cursor::new(read(path)?),
            written_to: None,
        })
    }

    pub fn create(path: impl AsRef<Path>) -> io::Result<Self> {
        Ok(Self {
            bytes: Cursor::default(),
            written_to: Some(key(path)),
        })
    }

    pub fn sync_all(&self) -> io::Result<()> {
        Ok(())
    }
}

impl Read for File {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.bytes.read(buffer)
    }
}

impl Write for File {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        self.bytes.get_mut().try_reserve(buffer.len())?;
        self.bytes.write(buffer)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for File {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.bytes.seek(to)
    }
}

impl Drop for File {
    fn drop(&mut self) {
        if let Some(path) = self.written_to.take() {
            set(
                path,
                Some(Content::Bytes(std::mem::take(self.bytes.get_mut()).into())),
            );
        }
    }
}

fn as_map(paths: impl IntoIterator<Item = PathBuf>) -> Map {
    let map = Map::new();
    for path in paths {
        let handle = match content(&path) {
            Ok(Content::Handle(blob)) => blob.into(),
            Ok(Content::Bytes(bytes)) => host::make_blob(&bytes).into(),
            Err(_) => JsValue::UNDEFINED,
        };
        map.set(&path.to_string_lossy().as_ref().into(), &handle);
    }
    map
}

fn of_map(map: &Map) -> Vec<(PathBuf, Option<Blob>)> {
    let mut files = Vec::new();
    map.for_each(&mut |handle, path| {
        let handle = (!handle.is_undefined()).then(|| handle.unchecked_into());
        files.push((path.as_string().unwrap_or_default().into(), handle));
    });
    files
}

fn insert(files: impl IntoIterator<Item = (PathBuf, Content)>) {
    FILES.with_borrow_mut(|all| all.extend(files));
    VERSION.set(VERSION.get() + 1);
}

fn handles(files: &Map) -> impl Iterator<Item = (PathBuf, Content)> {
    let files = of_map(files).into_iter();
    files.filter_map(|(path, blob)| Some((path, Content::Handle(blob?))))
}

/// Adds files that already have absolute paths, such as recovery copies from earlier visits.
pub fn add_stored(files: &Map) {
    insert(handles(files));
}

/// Called on the page to add the files that the user dropped. Returns the top-level files and folders of the drop.
pub fn add_dropped(files: &Map) -> Vec<PathBuf> {
    if files.size() == 0 {
        return Vec::new();
    }
    let earlier = drop_folder(NEWEST_DROP.replace(NEWEST_DROP.get() + 1));
    let folder = drop_folder(NEWEST_DROP.get());
    let place = |path: &Path| folder.join(path.strip_prefix("/").unwrap_or(path));
    let top_of = |path: &Path| {
        path.iter()
            .take(folder.iter().count() + 1)
            .collect::<PathBuf>()
    };
    let dropped: Vec<(PathBuf, Content)> = handles(files)
        .map(|(path, content)| (key(place(&path)), content))
        .collect();
    let tops: BTreeSet<PathBuf> = dropped.iter().map(|(path, _)| top_of(path)).collect();
    let carried = under(&earlier, usize::MAX).into_iter().filter_map(|old| {
        let new = place(old.strip_prefix(&earlier).ok()?);
        (!tops.contains(&top_of(&new))).then_some((new, content(&old).ok()?))
    });
    insert(carried.chain(dropped).collect::<Vec<_>>());
    tops.into_iter().collect()
}

/// Called on the page to list all files. Returns `None` if nothing changed since the version `known`, which it updates.
pub fn listing(known: &mut Option<u64>) -> Option<Map> {
    let all = || FILES.with_borrow(|files| Vec::from_iter(files.keys().cloned()));
    (known.replace(VERSION.get()) != Some(VERSION.get())).then(|| as_map(all()))
}

pub fn take_listing(listing: &Map) {
    FILES.take();
    add_stored(listing);
    ALTERED.take();
    let drops = entries(Path::new("/").join(DROPS)).unwrap_or_default();
    let numbers = drops
        .iter()
        .filter_map(|folder| folder.file_name()?.to_str()?.parse().ok());
    NEWEST_DROP.set(numbers.max().unwrap_or(0));
}

/// Returns the path to write in a downloaded experiment file, which is relative to the folder of the file's drop.
pub fn relative_to(path: &Path, _folder: &Path) -> Option<PathBuf> {
    let within = path.strip_prefix(Path::new("/").join(DROPS)).ok();
    let after_number = within.map(|within| within.iter().skip(1).collect());
    after_number.or(path.file_name().map(PathBuf::from))
}

/// Called in a worker to collect the files that it has written or removed since the last call.
pub fn alterations() -> Option<Map> {
    let is_lasting = |path: &PathBuf| !path.starts_with(temporary_files());
    let altered: Vec<PathBuf> = ALTERED.take().into_iter().filter(is_lasting).collect();
    (!altered.is_empty()).then(|| as_map(altered))
}

pub fn take_alterations(alterations: &Map) {
    for (path, blob) in of_map(alterations) {
        let is_kept = host::take_file(&path.to_string_lossy(), blob.as_ref());
        set(path, blob.filter(|_| is_kept).map(Content::Handle));
    }
    VERSION.set(VERSION.get() + 1);
}
