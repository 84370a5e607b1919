//! Compiles and runs generated crates, and compares each probe in a kernel with rustc's own. `scripts/generate-crates`
//! runs it.

mod world;

use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use world::World;

const EDITIONS: [u32; 4] = [2024, 2015, 2018, 2021];
/// Worlds in one call of rustc.
const BATCH: u64 = 25;

/// Worlds that are compiled together.
struct Crate {
    name: &'static str,
    folder: PathBuf,
    edition: u32,
    worlds: BTreeMap<u64, World>,
    arguments: Vec<String>,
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
    let batch = BATCH.min((end - first).div_ceil(EDITIONS.len() as u64)).max(1);
    let mut tally = Tally::default();
    for (index, start) in (first..end).step_by(batch as usize).enumerate() {
        let folder = Path::new(folder).join(start.to_string());
        let seeds = start..end.min(start + batch);
        let mut dependency =
            Crate::new("dependency", &folder, EDITIONS[(index + index / 4 + 1) % 4], seeds.clone(), &[]);
        dependency.prune()?;
        dependency.rustc(&["--emit=link,dep-info"])?;
        let library =
            format!("--extern=dependency={}", dependency.folder.join("libdependency.rlib").display());
        let mut user =
            Crate::new("user", &folder, EDITIONS[index % 4], seeds, &[arguments, &[library]].concat());
        user.prune()?;
        if user.compare(&mut tally)? {
            std::fs::remove_dir_all(folder)?;
        }
    }
    let Tally { probes, refused, wrong } = tally;
    println!("{count} worlds with {probes} probes: {wrong} wrong, {refused} refused");
    // Refusing is allowed, but a run that compares little shows nothing.
    if wrong > 0 || refused as u64 * 2 > end - first {
        Err("the folders that are left show why".into())
    } else {
        Ok(())
    }
}

impl Crate {
    fn new(
        name: &'static str,
        folder: &Path,
        edition: u32,
        seeds: std::ops::Range<u64>,
        arguments: &[String],
    ) -> Crate {
        let worlds = seeds.map(|seed| (seed, World::new(seed, edition, name == "user"))).collect();
        Crate { name, folder: folder.join(name), edition, worlds, arguments: arguments.to_vec() }
    }

    fn root(&self) -> String {
        let each = |line: fn(u64) -> String| self.worlds.keys().map(|&seed| line(seed)).collect::<String>();
        let modules = each(|seed| format!("pub mod w{seed};\n"));
        if self.name == "dependency" {
            return format!("#![crate_type = \"lib\"]\n{modules}");
        }
        let calls = each(|seed| {
            format!(
                "compare({seed}, w{seed}::on_host, &|out| w{seed}::probes::launch(&dev, Grid::new(1, 1), out).unwrap());\n"
            )
        });
        format!(
            "extern crate dependency;\nextern crate kernel_runtime;\n{modules}
            #[cfg(not(device))] fn main() {{}}
            #[cfg(device)] fn main() {{
                use kernel_runtime::{{Buffer, Device, Grid}};
                let dev = Device::best().unwrap();
                let compare = |seed: u64, host: fn(&mut [u32]), launch: &dyn Fn(&mut Buffer<u32>)| {{
                    let (mut wanted, mut out) = (vec![0; 512], dev.zeros(512).unwrap());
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
    fn rustc(&self, options: &[&str]) -> Result<Vec<String>, Box<dyn Error>> {
        std::fs::create_dir_all(&self.folder)?;
        self.worlds.values().try_for_each(|world| world.write(&self.folder))?;
        std::fs::write(
            self.folder.join("Cargo.toml"),
            format!("[package]\nedition = \"{}\"\n", self.edition),
        )?;
        let root = self.folder.join(format!("{}.rs", self.name));
        std::fs::write(&root, self.root())?;
        let mut rustc = Command::new("rustc");
        rustc.arg(root).arg(format!("--edition={}", self.edition)).arg("--out-dir").arg(&self.folder);
        // What rustc accepts only for now has no meaning to compare with.
        rustc.args(["--error-format=short", "-Awarnings", "-Dfuture-incompatible", "-Aarray-into-iter"]);
        let output = rustc.args(options).args(&self.arguments).output()?;
        let text = String::from_utf8_lossy(&output.stderr);
        let errors: Vec<String> =
            text.lines().filter(|line| line.contains(": error")).map(str::to_owned).collect();
        if errors.is_empty() && !output.status.success() { Err(text.into()) } else { Ok(errors) }
    }

    /// The seed, the file and the line of an error.
    fn place(&self, error: &str) -> Option<(u64, PathBuf, usize)> {
        let (file, rest) = error.split_once(".rs:")?;
        let file = Path::new(file).strip_prefix(&self.folder).ok()?.with_extension("rs");
        let seed = file.iter().next()?.to_str()?.strip_prefix('w')?.parse().ok()?;
        Some((seed, file, rest.split(':').next()?.parse().ok()?))
    }

    /// Drops the lines that rustc rejects, until it accepts the rest.
    fn prune(&mut self) -> Result<(), Box<dyn Error>> {
        loop {
            let errors = self.rustc(&["--emit=metadata"])?;
            let places: Vec<_> = errors.iter().filter_map(|error| self.place(error)).collect();
            let drop_line = |(seed, file, line): &(u64, PathBuf, usize)| {
                self.worlds.get_mut(seed).is_some_and(|world| world.drop_line(file, *line))
            };
            match places.iter().map(drop_line).filter(|&is_dropped| is_dropped).count() {
                0 if errors.is_empty() => return Ok(()),
                0 => return Err(errors.join("\n").into()),
                _ => {}
            }
        }
    }

    /// Whether every world agrees with rustc.
    fn compare(&mut self, tally: &mut Tally) -> Result<bool, Box<dyn Error>> {
        let before = tally.refused + tally.wrong;
        while let errors @ [_, ..] = &self.rustc(&["--cfg=device", "-Cstrip=symbols"])?[..] {
            println!("{}", errors.join("\n"));
            let count = self.worlds.len();
            let seeds: Vec<u64> = errors.iter().filter_map(|error| Some(self.place(error)?.0)).collect();
            self.worlds.retain(|seed, _| !seeds.contains(seed));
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
