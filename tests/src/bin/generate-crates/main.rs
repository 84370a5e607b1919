//! Compiles and runs generated crates, and compares each probe in a kernel with rustc's own. `scripts/generate-crates`
//! runs it.

mod items;
mod modules;
mod world;

use modules::MAX_PROBES;
use std::collections::BTreeMap;
use std::error::Error;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;
use world::World;

const EDITIONS: [u32; 4] = [2024, 2015, 2018, 2021];
/// Worlds in one call of rustc.
const BATCH: u64 = 20;
/// Worlds that name the same world of the dependency, and that are pruned together: for each error, rustc searches
/// the whole crate for advice.
const SHARING: u64 = 5;
const SHORT: &str = "--error-format=short";

/// Worlds that are compiled together.
struct Crate {
    name: &'static str,
    folder: PathBuf,
    edition: u32,
    worlds: BTreeMap<u64, World>,
    arguments: Vec<String>,
}

/// An error in a world.
struct Rejection {
    seed: u64,
    file: PathBuf,
    line: usize,
    text: String,
}

#[derive(Default)]
struct Tally {
    probes: usize,
    refused: usize,
    wrong: usize,
}

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [folder, first, count, arguments @ ..] = &args[..] else {
        return Err("usage: generate-crates FOLDER FIRST_SEED COUNT [RUSTC_ARGUMENT...]".into());
    };
    let first: u64 = first.parse()?;
    let end = first + count.parse::<u64>()?;
    let mut tally = Tally::default();
    for batch in first / BATCH..end.div_ceil(BATCH) {
        let seeds = first.max(batch * BATCH)..end.min((batch + 1) * BATCH);
        run_batch(&Path::new(folder).join(seeds.start.to_string()), seeds, arguments, &mut tally)?;
    }
    let Tally { probes, refused, wrong } = tally;
    println!("{count} worlds with {probes} probes: {wrong} wrong, {refused} refused");
    if wrong > 0 || refused as u64 * 100 >= end - first {
        Err("the folders that are left show why".into())
    } else {
        Ok(())
    }
}

fn run_batch(
    folder: &Path,
    seeds: Range<u64>,
    arguments: &[String],
    tally: &mut Tally,
) -> Result<(), Box<dyn Error>> {
    if folder.exists() {
        std::fs::remove_dir_all(folder)?;
    }
    // Each edition meets each in 16 batches.
    let batch = (seeds.start / BATCH) as usize;
    let edition = EDITIONS[(batch + batch / 4 + 1) % 4];
    let shared = seeds.start / SHARING..seeds.end.div_ceil(SHARING);
    let worlds = shared.map(|seed| (seed, modules::world(seed, edition, None))).collect();
    let name = "dependency";
    let mut dependency = Crate { name, folder: folder.join(name), edition, worlds, arguments: Vec::new() };
    dependency.prune("--emit=link,dep-info")?;

    let edition = EDITIONS[batch % 4];
    let library = format!("--extern=dependency={}", dependency.folder.join("libdependency.rlib").display());
    let arguments = [arguments, &[library]].concat();
    let mut user =
        Crate { name: "user", folder: folder.join("user"), edition, worlds: BTreeMap::new(), arguments };
    let mut pruned = BTreeMap::new();
    for &shared in dependency.worlds.keys() {
        let group = seeds.clone().filter(|seed| seed / SHARING == shared);
        user.worlds = group.map(|seed| (seed, modules::world(seed, edition, Some(shared)))).collect();
        user.prune("--emit=metadata")?;
        pruned.append(&mut user.worlds);
    }
    user.worlds = pruned;
    if user.compare(tally)? {
        std::fs::remove_dir_all(folder)?;
    }
    Ok(())
}

impl Crate {
    fn root(&self) -> String {
        let each = |line: fn(u64) -> String| self.worlds.keys().map(|&seed| line(seed)).collect::<String>();
        let modules = each(|seed| format!("pub mod w{seed};\n")) + items::LAST;
        if self.name == "dependency" {
            return format!("#![crate_type = \"lib\"]\n{modules}");
        }
        let calls = each(|seed| {
            format!(
                "compare({seed}, w{seed}::on_host, &|out| w{seed}::probes::launch(&dev, Grid::new(1, 1), out).unwrap());\n"
            )
        });
        format!(
            "#[macro_use] extern crate dependency;\nextern crate kernel_runtime;\n{modules}
            #[cfg(not(device))] fn main() {{}}
            #[cfg(device)] fn main() {{
                use kernel_runtime::{{Buffer, Device, Grid}};
                let dev = Device::best().unwrap();
                let compare = |seed: u64, host: fn(&mut [u32]), launch: &dyn Fn(&mut Buffer<u32>)| {{
                    let (mut wanted, mut out) = (vec![0; {MAX_PROBES}], dev.zeros({MAX_PROBES}).unwrap());
                    host(&mut wanted);
                    launch(&mut out);
                    for (index, (got, wanted)) in out.to_vec().unwrap().into_iter().zip(wanted).enumerate() {{
                        if got != wanted {{
                            println!(\"w{{}}: out[{{}}] is {{}}, and {{}} to rustc\", seed, index, got, wanted);
                        }} else if got != 0 {{
                            println!(\"same\");
                        }}
                    }}
                }};
                {calls}
            }}"
        )
    }

    /// Gives the errors.
    fn rustc(&self, options: &[&str]) -> Result<Vec<Rejection>, Box<dyn Error>> {
        std::fs::create_dir_all(&self.folder)?;
        self.worlds.values().try_for_each(|world| world.write(&self.folder))?;
        let manifest = format!("[package]\nedition = \"{}\"\n", self.edition);
        std::fs::write(self.folder.join("Cargo.toml"), manifest)?;
        let root = self.folder.join(format!("{}.rs", self.name));
        std::fs::write(&root, self.root())?;
        let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
        rustc.arg(root).arg(format!("--edition={}", self.edition)).arg("--out-dir").arg(&self.folder);
        // What rustc accepts only for now has no meaning to compare with.
        rustc.args(["-Awarnings", "-Dfuture-incompatible", "-Aarray-into-iter"]);
        let output = rustc.args(options).args(&self.arguments).output()?;
        let text = String::from_utf8_lossy(&output.stderr);
        let errors = if options.contains(&SHORT) { text.split("\n") } else { text.split("\n\n") };
        let errors: Vec<Rejection> = errors.filter_map(|error| self.rejection(error)).collect();
        if errors.is_empty() && !output.status.success() { Err(text.into()) } else { Ok(errors) }
    }

    fn rejection(&self, error: &str) -> Option<Rejection> {
        let (_, place) = error.split_once(self.folder.to_str()?).filter(|_| error.contains("error"))?;
        let (file, rest) = place[1..].split_once(".rs:")?;
        let file = Path::new(file).with_extension("rs");
        let seed = file.iter().next()?.to_str()?.strip_prefix('w')?.parse().ok()?;
        Some(Rejection { seed, file, line: rest.split(':').next()?.parse().ok()?, text: error.to_owned() })
    }

    /// Drops the lines that rustc rejects, until it accepts the rest.
    fn prune(&mut self, emit: &str) -> Result<(), Box<dyn Error>> {
        // The short form of an error has only its first place, which may be in the dependency.
        while let errors @ [first, ..] = &self.rustc(&[SHORT, emit]).or_else(|_| self.rustc(&[emit]))?[..] {
            if errors.iter().filter(|error| self.drop_line(error)).count() == 0 {
                return Err(first.text.clone().into());
            }
        }
        Ok(())
    }

    fn drop_line(&mut self, Rejection { seed, file, line, .. }: &Rejection) -> bool {
        self.worlds.get_mut(seed).is_some_and(|world| world.drop_line(file, *line))
    }

    /// Whether every world agrees with rustc.
    fn compare(&mut self, tally: &mut Tally) -> Result<bool, Box<dyn Error>> {
        let before = tally.refused + tally.wrong;
        while let errors @ [_, ..] = &self.rustc(&["--cfg=device", "-Cstrip=symbols"])?[..] {
            let count = self.worlds.len();
            for error in errors {
                println!("{}\n", error.text);
                self.worlds.remove(&error.seed);
            }
            if self.worlds.len() == count {
                return Err("an error is in no world".into());
            }
            tally.refused += count - self.worlds.len();
        }
        let output = Command::new(self.folder.join(self.name)).output()?;
        if !output.status.success() {
            return Err(String::from_utf8_lossy(&output.stderr).into());
        }
        for line in String::from_utf8(output.stdout)?.lines() {
            tally.probes += 1;
            if line != "same" {
                println!("{}: {line}", self.folder.display());
                tally.wrong += 1;
            }
        }
        Ok(tally.refused + tally.wrong == before)
    }
}
