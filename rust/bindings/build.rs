//! Copies the data folders to `OUT_DIR`, from where maturin puts them in the wheel.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?);
    for folder in ["fixtures", "key"] {
        println!("cargo::rerun-if-changed={folder}");
        let target = out.join(folder);
        // Otherwise a file deleted from the checkout would live on in every later wheel.
        if target.exists() {
            fs::remove_dir_all(&target)?;
        }
        if Path::new(folder).exists() {
            copy_tree(Path::new(folder), &target)?;
        }
    }
    // Python supplies its own symbols when it loads the module; macOS's linker must be told so.
    if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "macos") {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-undefined,dynamic_lookup");
    }
    Ok(())
}

fn copy_tree(source: &Path, target: &Path) -> io::Result<()> {
    fs::create_dir(target)?;
    for entry in fs::read_dir(source)? {
        let name = entry?.file_name();
        let (from, to) = (source.join(&name), target.join(&name));
        if !from.is_dir() {
            fs::copy(from, to)?;
        } else if name != "__pycache__" {
            copy_tree(&from, &to)?;
        }
    }
    Ok(())
}
