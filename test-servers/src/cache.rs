//! Folders of `target/` that are filled on first use.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

/// `fill` works in a folder that gets its name last, so an interrupted fetch leaves nothing.
pub(crate) fn cached(name: &str, fill: impl FnOnce(&Path)) -> PathBuf {
    let target = Path::new(env!("CARGO_MANIFEST_DIR")).join("../target");
    fs::create_dir_all(&target).expect("cannot create `target`");
    // Tests start servers side by side, and Maven's own cache is not safe for two writers.
    let lock = File::create(target.join("fetch.lock")).expect("cannot create the lock");
    lock.lock().expect("cannot take the lock");
    let folder = target.join(name);
    if !folder.exists() {
        let draft = tempfile::tempdir_in(&target).expect("cannot create a folder in `target`");
        fill(draft.path());
        fs::rename(draft.keep(), &folder).expect("cannot keep what was fetched");
    }
    folder
}
