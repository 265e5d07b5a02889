//! Options that several commands share.

use std::path::PathBuf;

use latchwork_data::{Fingerprint, read_specs};
use latchwork_propose::Model;
use latchwork_verify::{Native, Nuxmv, Verifier};

#[derive(clap::Args)]
pub struct ModelOption {
    /// The folder of the model [default: the shipped one]
    #[arg(long, value_name = "DIR")]
    model: Option<PathBuf>,
}

impl ModelOption {
    pub fn load(&self) -> anyhow::Result<Model> {
        match &self.model {
            Some(folder) => Ok(latchwork_trainer::read_model(folder)?),
            None => Ok(Model::from_bytes(latchwork::MODEL)?),
        }
    }
}

#[derive(clap::Args)]
pub struct ExcludeOption {
    /// Make none of this file's specifications, whatever their signal names and order of properties
    #[arg(long, value_name = "FILE.jsonl")]
    exclude: Vec<PathBuf>,
}

impl ExcludeOption {
    pub fn fingerprints(&self) -> anyhow::Result<Vec<Fingerprint>> {
        let mut fingerprints = Vec::new();
        for path in &self.exclude {
            fingerprints.extend(read_specs(path)?.iter().map(Fingerprint::of));
        }
        Ok(fingerprints)
    }
}

#[derive(clap::Args)]
pub struct BackendOption {
    /// The model checker
    #[arg(long, default_value = "native")]
    backend: Backend,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Backend {
    /// The built-in checker
    Native,
    /// nuXmv or NuSMV, from PATH
    Nuxmv,
}

impl BackendOption {
    pub fn verifier(&self) -> anyhow::Result<Box<dyn Verifier>> {
        Ok(match self.backend {
            Backend::Native => Box::new(Native::default()),
            Backend::Nuxmv => Box::new(Nuxmv::find()?),
        })
    }
}
