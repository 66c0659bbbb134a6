//! Where a command writes: standard output, or a file that appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;
use tempfile::{Builder, NamedTempFile};

use super::Error;

pub(super) enum Destination {
    Stdout,
    /// A device or a pipe, which cannot be replaced.
    Special(File),
    /// The draft is removed unless it is committed.
    File {
        draft: NamedTempFile,
        path: PathBuf,
    },
}

impl Destination {
    /// No path, or `-`, is standard output. No input, or `-`, is standard input.
    pub(super) fn open(path: Option<PathBuf>, inputs: &[PathBuf]) -> Result<Self, Error> {
        let Some(path) = path.filter(|path| path != "-") else { return Ok(Self::Stdout) };
        let name = path.display();
        if is_among(&path, inputs) {
            return Err(Error::Usage(format!("{name} is the input; write to another file")));
        }
        let opened = match path.exists() && !path.is_file() {
            true => File::create(&path).map(Self::Special),
            // A symbolic link stays, and the file that it leads to is replaced.
            false => Self::draft_of(fs::canonicalize(&path).unwrap_or(path.clone())),
        };
        opened.map_err(Error::cannot(format!("write {name}")))
    }

    fn draft_of(path: PathBuf) -> io::Result<Self> {
        let folder = path.parent().unwrap_or(&path);
        // Unlike a temporary file, this gets the permissions of any new file.
        let draft =
            Builder::new().prefix(".ladders-").make_in(folder, |path| File::create_new(path))?;
        if let Ok(earlier) = fs::metadata(&path) {
            draft.as_file().set_permissions(earlier.permissions())?;
        }
        Ok(Self::File { draft, path })
    }

    pub(super) fn is_terminal(&self) -> bool {
        matches!(self, Self::Stdout) && io::stdout().is_terminal()
    }

    pub(super) fn write(&mut self, text: &str) -> io::Result<()> {
        let writer: &mut dyn Write = match self {
            Self::Stdout => &mut io::stdout().lock(),
            Self::Special(file) => file,
            Self::File { draft, .. } => draft.as_file_mut(),
        };
        writer.write_all(text.as_bytes())?;
        writer.flush()
    }

    pub(super) fn commit(self) -> Result<(), Error> {
        let Self::File { draft, path } = self else { return Ok(()) };
        let renamed = draft.as_file().sync_all().and_then(|()| Ok(draft.persist(&path)?));
        renamed.map(drop).map_err(Error::cannot(format!("write {}", path.display())))
    }
}

fn is_among(path: &Path, inputs: &[PathBuf]) -> bool {
    // Only plain files are opened, since opening a pipe has effects of its own.
    let handle = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok()).flatten();
    let reads_stdin = inputs.is_empty() || inputs.iter().any(|input| input == "-");
    let stdin = reads_stdin.then(|| Handle::stdin().ok()).flatten();
    let mut handles = inputs.iter().filter_map(|input| handle(input)).chain(stdin);
    handle(path).is_some_and(|output| handles.any(|input| input == output))
}
