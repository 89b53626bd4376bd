//! Compiled objects, kept by the content of their bitcode so that a relink compiles only what changed.
//!
//! Each build of armlet has a folder of its own. An entry appears by a rename, so builds may share
//! the cache with no lock.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::commands::{host, shown};
use crate::error::{Error, Result};

/// Beyond this, the entries that have gone unused for longest are removed.
const MOST_BYTES: u64 = 2 << 30;

/// An entry used this recently may be on a running linker's command line.
const IN_USE: Duration = Duration::from_secs(3600);

fn root() -> Result<PathBuf> {
    let variable =
        |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let user = || variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
    let cache = variable("ARMLET_CACHE").or_else(|| Some(user()?.join("armlet")));
    let cache = cache.and_then(|cache| std::path::absolute(cache).ok());
    Ok(cache
        .ok_or_else(|| Error::invalid("set ARMLET_CACHE to a folder for compiled objects"))?
        .join("objects"))
}

/// The folder of this armlet with this optimiser. The rest of the cache is trimmed.
pub fn prepare(optimizer: &str) -> Result<PathBuf> {
    let (root, armlet) = (root()?, host::own_path()?);
    trim(&root);
    let place = twox_hash::XxHash3_128::oneshot(armlet.as_os_str().as_encoded_bytes()) as u32;
    Ok(root.join(format!("{}-{place:08x}-{optimizer}", host::identity(&[])?)))
}

/// Makes `link`, and its folder, unless it is there.
pub fn link_to_armlet(link: &Path) -> Result<()> {
    let (folder, armlet) = (link.with_file_name(""), host::own_path()?);
    match fs::create_dir_all(&folder).and_then(|()| std::os::unix::fs::symlink(armlet, link)) {
        Err(cause) if cause.kind() != ErrorKind::AlreadyExists => {
            Err(Error::io("cannot write", &cause).in_file(shown(&folder)))
        }
        _ => Ok(()),
    }
}

/// The folder of the link by which this process was started.
pub fn own_folder() -> Result<PathBuf> {
    let link = PathBuf::from(std::env::args_os().next().unwrap_or_default());
    let folder = link.parent().filter(|folder| folder.is_absolute());
    folder.map(Path::to_owned).ok_or_else(super::only_for_cargo)
}

/// Whether `entry` exists. If so, it is marked as used now.
pub fn reuse(entry: &Path) -> bool {
    File::open(entry).map(|file| file.set_modified(SystemTime::now())).is_ok()
}

/// A failure here costs only space, and is ignored.
fn trim(root: &Path) {
    let list = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();
    let files = list(root).flat_map(|folder| list(&folder.path())).filter_map(|entry| {
        let file = entry.metadata().ok().filter(fs::Metadata::is_file)?;
        Some((file.modified().ok()?, file.len(), entry.path()))
    });
    let mut files: Vec<_> = files.collect();
    files.sort_by_key(|file| Reverse(file.0));
    let mut total = 0;
    for (used, size, path) in files {
        total += size;
        if total > MOST_BYTES && used.elapsed().is_ok_and(|age| age > IN_USE) {
            let _ = fs::remove_file(path);
        }
    }
}
