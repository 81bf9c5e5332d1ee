//! Builds the browser bundle, so that plain `cargo build` gives a whole binary.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;
use wasm_bindgen_cli_support::Bindgen;

const TARGET: &str = "wasm32-unknown-unknown";

/// Relative, so that checkouts which share a target directory each watch their own.
const INPUTS: [&str; 7] = [
    "../app",
    "crates/model",
    "../style",
    "../public",
    "../docs/engines.md",
    "../Cargo.toml",
    "../Cargo.lock",
];

fn main() -> Result<()> {
    for input in INPUTS {
        println!("cargo::rerun-if-changed={input}");
    }
    println!("cargo::rerun-if-env-changed=CLIPPY_ARGS");
    let out = PathBuf::from(env::var("OUT_DIR")?);

    // Clippy never runs the binary, and lints the browser build on its own.
    if env::var_os("CLIPPY_ARGS").is_some() {
        fs::write(out.join("morag.js"), "")?;
        fs::write(out.join("morag_bg.wasm"), "")?;
    } else {
        let wasm = compile_app(&out)?;
        Bindgen::new()
            .input_path(wasm)
            .out_name("morag")
            .web(true)?
            .remove_name_section(true)
            .generate(&out)?;
    }
    let styles: Result<Vec<_>, _> = files_in("../style")?.iter().map(fs::read_to_string).collect();
    fs::write(out.join("morag.css"), styles?.join("\n"))?;

    let mut version = DefaultHasher::new();
    let generated = ["morag.js", "morag_bg.wasm", "morag.css"].map(|name| out.join(name));
    generated.iter().try_for_each(|file| compress(file))?;
    for file in generated.into_iter().chain(files_in("../public")?) {
        fs::read(file)?.hash(&mut version);
    }
    println!("cargo::rustc-env=MORAG_ASSET_VERSION={:016x}", version.finish());
    Ok(())
}

/// Writes `.br` and `.gz` beside the file. A quick build leaves them empty for a large one.
fn compress(file: &Path) -> Result<()> {
    let (bytes, is_release) = (fs::read(file)?, env::var("PROFILE")? == "release");
    let (mut brotli, mut gzip) = (Vec::new(), Vec::new());
    if is_release || bytes.len() < 1 << 20 {
        let quality = if is_release { 11 } else { 4 };
        brotli::CompressorWriter::new(&mut brotli, 1 << 16, quality, 22).write_all(&bytes)?;
        GzEncoder::new(&mut gzip, Compression::best()).write_all(&bytes)?;
    }
    fs::write(file.with_added_extension("br"), brotli)?;
    Ok(fs::write(file.with_added_extension("gz"), gzip)?)
}

fn compile_app(out: &Path) -> Result<PathBuf> {
    let libdir = Command::new(env::var("RUSTC")?)
        .args(["--print", "target-libdir", "--target", TARGET])
        .output()?;
    ensure!(
        Path::new(String::from_utf8(libdir.stdout)?.trim()).exists(),
        "Morag's UI needs Rust's wasm target: run `rustup target add {TARGET}`"
    );

    let profile = if env::var("PROFILE")? == "release" { "wasm-release" } else { "wasm-dev" };
    // The outer build holds the lock on its own directory. OUT_DIR is <target>/<profile>/build/<crate>/out.
    let target_dir =
        out.ancestors().nth(4).context("OUT_DIR is not inside a target directory")?.join("wasm");
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.args([
        "rustc",
        "--locked",
        "--package=morag-app",
        "--lib",
        "--crate-type=cdylib",
        "--features=hydrate",
    ]);
    cargo.args(["--target", TARGET, "--profile", profile, "--target-dir"]).arg(&target_dir);
    cargo.env("CARGO_BUILD_BUILD_DIR", &target_dir);
    for outer in
        ["CARGO_ENCODED_RUSTFLAGS", "RUSTFLAGS", "RUSTC_WORKSPACE_WRAPPER", "CARGO_BUILD_TARGET"]
    {
        cargo.env_remove(outer);
    }
    ensure!(cargo.status()?.success(), "the UI did not compile to wasm");
    Ok(target_dir.join(TARGET).join(profile).join("morag_app.wasm"))
}

fn files_in(folder: &str) -> Result<Vec<PathBuf>> {
    let mut files =
        fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.retain(|file| file.is_file() && file.extension().is_some_and(|kind| kind != "swp"));
    files.sort();
    Ok(files)
}
