//! Trains two wirings on bars and stripes: `cargo run --release --example train`.

const EXPERIMENT: &str = r#"
format = 2
seeds = 3
model.hidden = 16

[[arm]]
name = "Line"
mask.pattern = "line"

[[arm]]
name = "NCG"
mask = { pattern = "random", rule = "ncg" }
"#;

fn main() -> Result<(), rbmscope::Error> {
    let results = EXPERIMENT.parse::<rbmscope::Experiment>()?.train()?;
    for arm in results.arms() {
        for &seed in results.seeds() {
            let links = results.model(arm, seed)?.links();
            if let Some((epoch, nll)) = results.metric(arm, seed, "nll")?.last() {
                println!("{arm}, seed {seed}: NLL {nll:.2} at epoch {epoch}, with {links} links");
            }
        }
    }
    Ok(())
}
