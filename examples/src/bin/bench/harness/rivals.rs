//! Builds the twins and peers that run beside our kernels, as far as the tools for them are there.

use super::cuda::{Library, Nvcc};
use super::python::Python;
use super::row::{Peer, Row};
use anyhow::{Context, Result};
use kernel_runtime::Device;
use rayon::prelude::*;
use std::sync::Arc;

/// A twin or a peer that is ready to run.
pub(super) struct Rival {
    /// `None` for the twin.
    pub peer: Option<&'static str>,
    pub code: Code,
}

pub(super) enum Code {
    Copy,
    Cuda(Library),
    Python(Arc<Python>, &'static str),
}

impl Rival {
    fn twin(library: Library) -> Rival {
        Rival { peer: None, code: Code::Cuda(library) }
    }

    /// `None` if what it needs is missing.
    fn peer(peer: &Peer, library: Option<Library>, python: Option<&Arc<Python>>) -> Option<Rival> {
        let code = match peer {
            Peer::Copy => Code::Copy,
            Peer::Cuda { .. } => Code::Cuda(library?),
            Peer::Python { function, .. } => Code::Python(python?.clone(), function),
        };
        Some(Rival { peer: Some(peer.name()), code })
    }

    pub fn name(&self) -> &'static str {
        self.peer.unwrap_or("the twin")
    }
}

/// What runs beside each row, and the versions of the tools. Every build ends before any timing starts.
pub(super) fn find_rivals(dev: &Device, rows: &[&Row], use_tools: bool) -> (Vec<Result<Vec<Rival>>>, String) {
    let is_python = |peer: &Peer| matches!(peer, Peer::Python { .. });
    let wants_python = use_tools && rows.iter().any(|row| row.peers.iter().any(is_python));
    let (python, (nvcc, twins, peers)) = std::thread::scope(|scope| {
        let python = scope.spawn(|| wants_python.then(Python::start));
        let nvcc = use_tools.then(|| Nvcc::find(dev));
        let nvcc = nvcc.and_then(|nvcc| or_note(nvcc, "the twins, CUB and cuBLAS are left out"));
        let build = |source| nvcc.as_ref().map(|nvcc| nvcc.build(source));
        let build_peer =
            |peer: &Peer| if let Peer::Cuda { source, .. } = peer { build(*source) } else { None };
        // The peers go first, because their headers take longest.
        let (peers, twins): (Vec<Vec<_>>, Vec<_>) = rayon::join(
            || rows.par_iter().map(|row| row.peers.par_iter().map(build_peer).collect()).collect(),
            || rows.par_iter().map(|row| row.group.has_twins().then(|| build(row.twin))?).collect(),
        );
        (python.join().expect("starting Python does not panic"), (nvcc, twins, peers))
    });
    let python = python.and_then(|python| or_note(python, "PyTorch and Triton are left out"));

    let rivals = rows.iter().zip(twins).zip(peers).map(|((row, twin), built)| {
        let twin = twin.transpose().context("cannot build the twin")?.map(Rival::twin);
        let peers = row.peers.iter().zip(built).filter_map(|(peer, built)| {
            let left_out = format!("{} is left out of `{}`", peer.name(), row.name);
            Rival::peer(peer, built.and_then(|built| or_note(built, &left_out)), python.as_ref())
        });
        Ok(twin.into_iter().chain(peers).collect())
    });
    let versions = nvcc.iter().map(|nvcc| &nvcc.version).chain(python.iter().map(|python| &python.versions));
    (rivals.collect(), versions.map(|version| format!(", {version}")).collect())
}

/// A missing tool costs only the columns that need it.
fn or_note<T>(result: Result<T>, consequence: &str) -> Option<T> {
    result.map_err(|error| eprintln!("note: {consequence}: {error:#}")).ok()
}
