//! Files, with their paths in every error.

use std::fs;
use std::path::{Path, PathBuf};

use crate::Error;

pub(crate) fn read(path: &Path) -> Result<String, Error> {
    fs::read_to_string(path).map_err(|cause| Error::file(path, cause))
}

/// Reads and parses a file.
pub(crate) fn load<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T, Error>) -> Result<T, Error> {
    parse(&read(path)?).map_err(|error| match error {
        Error::Syntax { line, column, message, .. } => Error::Syntax { path: Some(path.into()), line, column, message },
        other => other,
    })
}

/// Writes a file as a whole or not at all, making its folder if need be.
pub(crate) fn write(path: &Path, text: &str) -> Result<(), Error> {
    let partial = path.with_extension("partial");
    let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
    folder
        .and_then(|()| fs::write(&partial, text))
        .and_then(|()| fs::rename(&partial, path))
        .map_err(|e| Error::file(path, e))
}

/// The given files, and those with `extension` below the given folders in the order of their names.
pub(crate) fn find(roots: &[PathBuf], extension: &str) -> Result<Vec<PathBuf>, Error> {
    let mut found = Vec::new();
    for root in roots {
        for entry in walkdir::WalkDir::new(root).follow_links(true).sort_by_file_name() {
            let entry = entry.map_err(|cause| Error::file(root, cause))?;
            if entry.file_type().is_file()
                && (entry.depth() == 0 || entry.path().extension() == Some(extension.as_ref()))
            {
                found.push(entry.into_path());
            }
        }
    }
    Ok(found)
}
