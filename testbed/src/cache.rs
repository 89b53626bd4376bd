//! What is slow to make and never changes: fetched sources, reference results, unpacked tools.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::Run;

/// `ARMLET_TESTBED`, or `armlet-testbed` in the user's cache folder. It is safe to delete.
pub fn folder() -> Result<PathBuf> {
    let variable = |name| std::env::var_os(name).map(PathBuf::from);
    let user = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
    let folder = variable("ARMLET_TESTBED").or_else(|| Some(user?.join("armlet-testbed")));
    folder.context("set ARMLET_TESTBED to a folder for cached files")
}

/// The file or folder `name` in the cache. On first use, `make` creates it at the path it is given.
pub fn entry(name: &str, make: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let path = folder()?.join(name);
    if !path.exists() {
        let parent = path.parent().context("a cache entry has a name")?;
        fs::create_dir_all(parent)?;
        // Whoever comes second waits, and finds the work done.
        let lock_path = parent.join(format!(".{}.lock", stamp(name)));
        let lock = fs::File::create(&lock_path)?;
        lock.lock()?;
        if path.exists() {
            return Ok(path);
        }
        let drafts = tempfile::tempdir_in(parent)?;
        let draft = drafts.path().join("draft");
        make(&draft).with_context(|| format!("making {name}"))?;
        fs::rename(&draft, &path)?;
        let _ = fs::remove_file(lock_path);
    }
    Ok(path)
}

/// A short digest of what an entry is made from, to put in its name.
pub fn stamp(recipe: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    recipe.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

/// The files of a published crate, given as `name@version`. Many ship a C library's sources.
pub fn crate_sources(package: &str) -> Result<PathBuf> {
    let (name, version) = package.split_once('@').context("a crate is named as name@version")?;
    entry(&format!("crates/{name}-{version}"), |out| {
        let project = out.with_file_name("project");
        fs::create_dir(&project)?;
        let manifest = format!(
            "[package]\nname = 'sources'\nedition = '2024'\n[lib]\npath = 'lib.rs'\n[workspace]\n\
             [dependencies]\n{name} = {{ version = '={version}', default-features = false }}\n"
        );
        fs::write(project.join("Cargo.toml"), manifest)?;
        Command::new("cargo")
            .args(["vendor", "--respect-source-config"])
            .current_dir(&project)
            .run()?;
        Ok(fs::rename(project.join("vendor").join(name), out)?)
    })
}

/// A Debian package's sources, with Debian's patches.
pub fn debian_sources(package: &str) -> Result<PathBuf> {
    entry(&format!("debian/{package}"), |out| {
        let downloads = out.with_file_name("downloads");
        apt_get_source(&[package], &downloads)?;
        let unpacked = downloads.read_dir()?.flatten().map(|it| it.path()).find(|it| it.is_dir());
        Ok(fs::rename(unpacked.context("nothing was unpacked")?, out)?)
    })
}

/// The same as archives, for a package that is too large to unpack whole.
pub fn debian_source_archives(package: &str) -> Result<PathBuf> {
    entry(&format!("debian/{package}-archives"), |out| {
        apt_get_source(&["--download-only", package], out)
    })
}

/// Runs `apt-get source` in the new folder `downloads`. The system's lists of packages are not changed.
fn apt_get_source(arguments: &[&str], downloads: &Path) -> Result<()> {
    let apt_get = |state: &Path| {
        let mut apt = Command::new("apt-get");
        for (setting, name) in [
            ("Dir::Etc::SourceList", "sources.list"),
            ("Dir::Etc::SourceParts", "none"),
            ("Dir::State::Lists", "lists"),
            ("Dir::Cache", "cache"),
        ] {
            apt.arg(format!("-o{setting}={}", state.join(name).display()));
        }
        apt
    };
    let state = downloads.with_file_name("apt");
    for folder in [&state.join("lists/partial"), &state.join("cache"), downloads] {
        fs::create_dir_all(folder)?;
    }
    let mut archives = Command::new("apt-get");
    archives.args(["indextargets", "--format=deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)"]);
    archives.args(["Origin: Debian", "Created-By: Packages"]);
    fs::write(state.join("sources.list"), archives.run()?)?;
    apt_get(&state).arg("update").run()?;
    apt_get(&state).arg("source").args(arguments).current_dir(downloads).run().map(drop)
}
