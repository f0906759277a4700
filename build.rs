//! Gives the Windows program its icon and its manifest.

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=assets/windows");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "windows") {
        winresource::WindowsResource::new()
            .set_icon("assets/windows/icon.ico")
            .set_manifest_file("assets/windows/manifest.xml")
            .compile()?;
    }
    Ok(())
}
