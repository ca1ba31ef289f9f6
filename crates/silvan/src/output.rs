//! How Silvan writes to a path, whether that leads to a file, a pipe, a device or an open stream.

use std::fs::{self, OpenOptions};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf, is_separator};

use atomic_write_file::AtomicWriteFile;

/// What a path leads to, once its symbolic links are followed.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("notes.txt");
/// silvan::output::Sink::at(&path)?.write(|file| file.write_all(b"all or nothing"))?;
/// assert_eq!(std::fs::read(&path)?, b"all or nothing");
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Sink {
    /// A regular file, which need not exist yet. It is replaced in one step, and keeps its permissions.
    File(PathBuf),
    /// A pipe, a device, or an open descriptor such as `/dev/fd/3`. It is appended to.
    Stream(PathBuf),
    /// The process's own standard output, also under a name such as `/dev/stdout`.
    StandardOutput,
    /// The process's own standard error.
    StandardError,
}

impl Sink {
    /// Follows a path to its end. A link whose target does not exist leads to a new file there. A folder is an error.
    pub fn at(path: &Path) -> io::Result<Self> {
        // The system follows the links first, and refuses a loop or a link that it does not trust.
        let kind = match fs::metadata(path) {
            Ok(metadata) => Some(metadata.file_type()),
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Err(error) => return Err(error),
        };
        if kind.is_some_and(|kind| kind.is_dir()) || path.to_string_lossy().ends_with(is_separator) {
            Err(ErrorKind::IsADirectory.into())
        } else if let Some(sink) = Self::descriptor(path) {
            Ok(sink)
        } else if path.is_symlink() {
            Self::at(&path.with_file_name(fs::read_link(path)?))
        } else if kind.is_none_or(|kind| kind.is_file()) {
            Ok(Self::File(path.to_owned()))
        } else {
            Ok(Self::Stream(path.to_owned()))
        }
    }

    /// An open descriptor may look like a link to a regular file, but replacing that would discard what it holds.
    fn descriptor(path: &Path) -> Option<Self> {
        let folder = path.parent()?.canonicalize().ok()?;
        let is_own = Path::new("/dev/fd").canonicalize().is_ok_and(|own| own == folder);
        match path.file_name()?.to_str()? {
            "1" if is_own => Some(Self::StandardOutput),
            "2" if is_own => Some(Self::StandardError),
            _ => (is_own || folder.starts_with("/proc") && folder.ends_with("fd")).then(|| Self::Stream(path.into())),
        }
    }

    /// Finds out, before the work that will fill it, whether a file can be made here. Nothing is changed.
    pub fn check(&self) -> io::Result<()> {
        match self {
            Self::File(path) => AtomicWriteFile::open(path)?.discard(),
            // Opening a named pipe would wait for its reader, and then end its input.
            Self::Stream(path) => fs::metadata(path).map(drop),
            Self::StandardOutput | Self::StandardError => Ok(()),
        }
    }

    /// Passes on what `fill` writes, through a buffer. After any failure, a [file](Self::File) is as it was.
    pub fn write(&self, fill: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>) -> io::Result<()> {
        let buffered = |out: &mut (dyn Write + Send)| {
            let mut buffer = BufWriter::new(out);
            fill(&mut buffer).and_then(|()| buffer.flush())
        };
        match self {
            Self::File(path) => {
                let mut file = AtomicWriteFile::open(path)?;
                buffered(&mut file)?;
                file.commit()
            }
            Self::Stream(path) => buffered(&mut OpenOptions::new().append(true).open(path)?),
            Self::StandardOutput => buffered(&mut io::stdout()),
            Self::StandardError => buffered(&mut io::stderr()),
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::fd::AsRawFd;
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    fn put(path: &Path, text: &str) {
        Sink::at(path).and_then(|sink| sink.write(|out| out.write_all(text.as_bytes()))).unwrap();
    }

    fn mode(path: &Path) -> u32 {
        fs::metadata(path).unwrap().permissions().mode() & 0o777
    }

    #[test]
    fn links_stay_and_their_target_is_made_or_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let [first, second, target] = ["latest", "runs/best", "runs/7"].map(|name| folder.path().join(name));
        fs::create_dir(folder.path().join("runs")).unwrap();
        symlink("runs/best", &first).and_then(|()| symlink("7", &second)).unwrap();
        put(&first, "made");
        assert_eq!((fs::read_to_string(&target).unwrap().as_str(), mode(&target) & 0o111), ("made", 0));

        fs::set_permissions(&target, fs::Permissions::from_mode(0o600)).unwrap();
        put(&first, "new");
        assert_eq!((fs::read_to_string(&target).unwrap().as_str(), mode(&target)), ("new", 0o600));
        assert!(first.is_symlink() && second.is_symlink());
    }

    #[test]
    fn a_folder_or_a_loop_of_links_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        for (link, target) in [("loop", "loop"), ("here", "."), ("nowhere", "absent/")] {
            symlink(target, folder.path().join(link)).unwrap();
        }
        for name in [".", "absent/", "loop", "here", "nowhere"] {
            assert!(Sink::at(&folder.path().join(name)).is_err(), "{name}");
        }
    }

    #[test]
    fn an_open_descriptor_is_appended_to() {
        let mut log = tempfile::NamedTempFile::new().unwrap();
        log.write_all(b"earlier, ").unwrap();
        put(Path::new(&format!("/dev/fd/{}", log.as_raw_fd())), "later");
        assert_eq!(fs::read_to_string(log.path()).unwrap(), "earlier, later");
    }

    #[test]
    fn streams_are_known_under_any_name() {
        let folder = tempfile::tempdir().unwrap();
        let link = folder.path().join("out");
        symlink("/dev/stdout", &link).unwrap();
        for path in [Path::new("/dev/stdout"), Path::new("/dev/fd/1"), &link] {
            assert_eq!(Sink::at(path).unwrap(), Sink::StandardOutput);
        }
        assert_eq!(Sink::at(Path::new("/dev/stderr")).unwrap(), Sink::StandardError);
        assert_eq!(Sink::at(Path::new("/dev/null")).unwrap(), Sink::Stream("/dev/null".into()));
    }
}
