pub fn open(_: Option<std::path::PathBuf>, _: usize) -> anyhow::Result<()> {
    anyhow::bail!("no window yet")
}
