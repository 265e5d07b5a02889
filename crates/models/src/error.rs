//! What can go wrong.

/// A failure to build, read, train or run a model.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The sizes describe no model.
    #[error("invalid model configuration: {0}")]
    Config(&'static str),
    /// The bytes are not a whole model or checkpoint.
    #[error("damaged model: {0}")]
    Damaged(String),
    /// The bytes are a safetensors file from another program.
    #[error("this safetensors file was not written by Latchwork; a pretrained model has to be fine-tuned first")]
    Foreign,
    /// A pretrained model cannot be read, or is of another kind than T5 1.0.
    #[error("{}: {cause}", .file.display())]
    Pretrained {
        /// The file at fault.
        file: std::path::PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// A tokenizer fails, or does not give back the text that it has read.
    #[error("the tokenizer {0}")]
    Tokenizer(String),
    /// The file has another format.
    #[error("the model has format version {found}, but this program reads versions 2 to {expected}")]
    Version {
        /// The file's version.
        found: u32,
        /// The newest version that this program reads.
        expected: u32,
    },
    /// Tokens, a gradient or an optimiser do not fit the model.
    #[error("invalid input to the model: {0}")]
    Input(&'static str),
    /// The backward pass did not reach the named block, which would then never learn.
    #[error("no gradient reached {0}")]
    MissingGradient(String),
    /// Training has diverged.
    #[error("the loss, its gradient or a weight is not finite")]
    NotFinite,
    /// There is no GPU to be used, or an operation on it failed.
    #[error("the GPU cannot be used: {0}")]
    Gpu(String),
    /// A tensor operation failed.
    #[error(transparent)]
    Tensor(#[from] candle_core::Error),
}
