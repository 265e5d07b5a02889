//! A T5 or CodeT5 as Hugging Face stores it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use candle_core::{DType, Device, Tensor};
use serde::Deserialize;
use serde_json::value::RawValue;
use tokenizers::models::bpe::BPE;
use tokenizers::pre_tokenizers::byte_level::ByteLevel;
use tokenizers::processors::roberta::RobertaProcessing;
use tokenizers::{AddedToken, Tokenizer};

use super::fold::EMBEDDING;
use super::{T5, decode, encode};
use crate::kernels::rows::EPSILON;
use crate::weights::WeightArray;
use crate::{Architecture, Config, Error, Model, Relations};

/// Labels are written as the smallest numbers below this one that are single tokens.
const NUMERALS: usize = 10_000;

/// The settings of `config.json` that matter, with Hugging Face's defaults.
#[derive(Deserialize)]
#[serde(default)]
struct Settings {
    model_type: String,
    vocab_size: usize,
    d_model: usize,
    d_kv: usize,
    d_ff: usize,
    num_layers: usize,
    num_decoder_layers: Option<usize>,
    num_heads: usize,
    relative_attention_num_buckets: u8,
    relative_attention_max_distance: usize,
    layer_norm_epsilon: f32,
    feed_forward_proj: String,
    tie_word_embeddings: bool,
    decoder_start_token_id: u16,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            model_type: String::new(),
            vocab_size: 32128,
            d_model: 512,
            d_kv: 64,
            d_ff: 2048,
            num_layers: 6,
            num_decoder_layers: None,
            num_heads: 8,
            relative_attention_num_buckets: 32,
            relative_attention_max_distance: 128,
            layer_norm_epsilon: 1e-6,
            feed_forward_proj: "relu".into(),
            tie_word_embeddings: true,
            decoder_start_token_id: 0,
        }
    }
}

/// A folder with a pretrained model, with either the newer or the older of the choices in [`Pretrained::FILES`].
#[derive(Clone, Debug)]
pub struct Pretrained(pub PathBuf);

fn fault<E: ToString>(file: &Path) -> impl FnOnce(E) -> Error {
    |cause| Error::Pretrained { file: file.into(), cause: cause.to_string() }
}

impl Pretrained {
    /// The files for the configuration, the tokenizer and the weights. For each, the first choice that is present is used.
    pub const FILES: [&[&[&str]]; 3] = [
        &[&["config.json"]],
        &[&["tokenizer.json"], &["vocab.json", "merges.txt"]],
        &[&["model.safetensors"], &["pytorch_model.bin"]],
    ];

    /// Loads the model, set up to choose among `labels` labels. `layout` becomes its [`Config::layout`].
    pub fn load(&self, layout: Box<RawValue>, labels: usize) -> Result<Model, Error> {
        let (tokenizer, mut words) = (self.tokenizer()?, Vec::new());
        for numeral in (0..NUMERALS).map(|number| format!(" {number}")) {
            if let [token] = encode(&tokenizer, &numeral, false)?[..]
                && decode(&tokenizer, &[token])?.trim() == numeral.trim()
            {
                words.push(token as u16);
            }
            if words.len() == labels {
                return self.load_with(tokenizer, layout, words);
            }
        }
        Err(Error::Tokenizer(format!("has {} numbers as single tokens, and the layout needs {labels}", words.len())))
    }

    pub(super) fn load_with(
        &self,
        tokenizer: Tokenizer,
        layout: Box<RawValue>,
        words: Vec<u16>,
    ) -> Result<Model, Error> {
        let settings = self.settings()?;
        let architecture = Architecture {
            width: settings.d_model,
            feed_forward: settings.d_ff,
            heads: settings.num_heads,
            local_layers: 0,
            global_layers: settings.num_layers,
            decoder_layers: settings.num_decoder_layers.unwrap_or(settings.num_layers),
        };
        let (buckets, reach) = (settings.relative_attention_num_buckets, settings.relative_attention_max_distance);
        let (features, relations) = (settings.vocab_size, Relations { source: buckets, cross: 1, past: buckets });
        let config = Config { architecture, features, labels: words.len(), relations, relational: false, layout };
        let t5 = T5 { tokenizer, words, start: settings.decoder_start_token_id, buckets, reach };
        config.validate().and_then(|()| t5.validate(&config)).map_err(fault(&self.0))?;
        let (file, tensors) = self.tensors()?;
        let parameters = t5.arrays(&config).iter().map(|array| values(&tensors, array)).collect::<Result<_, _>>();
        Ok(Model::assemble(config, Some(t5), parameters.map_err(fault(&file))?))
    }

    fn settings(&self) -> Result<Settings, Error> {
        let file = self.0.join("config.json");
        let text = std::fs::read_to_string(&file).map_err(fault(&file))?;
        let settings: Settings = serde_json::from_str(&text).map_err(fault(&file))?;
        let is_plain = settings.model_type == "t5"
            && settings.feed_forward_proj == "relu"
            && settings.tie_word_embeddings
            && settings.layer_norm_epsilon == EPSILON
            && settings.num_heads.checked_mul(settings.d_kv) == Some(settings.d_model);
        let kind = "only T5 1.0 and CodeT5 are read: ReLU, tied embeddings, and heads that add up to the width";
        is_plain.then_some(settings).ok_or(kind).map_err(fault(&file))
    }

    pub(super) fn tokenizer(&self) -> Result<Tokenizer, Error> {
        let [whole, vocabulary, merges] = ["tokenizer.json", "vocab.json", "merges.txt"].map(|name| self.0.join(name));
        if whole.exists() {
            let mut tokenizer = Tokenizer::from_file(&whole).map_err(fault(&whole))?;
            // Text that is too long must be refused, not cut.
            tokenizer.with_padding(None).with_truncation(None).map_err(fault(&whole))?;
            return Ok(tokenizer);
        }
        let pairs = BPE::from_file(&vocabulary.to_string_lossy(), &merges.to_string_lossy()).build();
        let (mut tokenizer, bytes) =
            (Tokenizer::new(pairs.map_err(fault(&vocabulary))?), ByteLevel::new(false, true, true));
        let [start, end] = ["<s>", "</s>"].map(|mark| {
            let token = tokenizer.token_to_id(mark).ok_or_else(|| format!("{mark} is missing"));
            token.map(|token| (mark.to_owned(), token)).map_err(fault(&vocabulary))
        });
        let marks = RobertaProcessing::new(end?, start?);
        tokenizer.with_pre_tokenizer(Some(bytes)).with_decoder(Some(bytes)).with_post_processor(Some(marks));
        tokenizer
            .add_special_tokens(["<s>", "</s>"].map(|mark| AddedToken::from(mark, true)))
            .map_err(fault(&vocabulary))?;
        Ok(tokenizer)
    }

    fn tensors(&self) -> Result<(PathBuf, HashMap<String, Tensor>), Error> {
        let [newer, older] = ["model.safetensors", "pytorch_model.bin"].map(|name| self.0.join(name));
        let (tensors, file) = match newer.exists() {
            true => (candle_core::safetensors::load(&newer, &Device::Cpu), newer),
            false => (candle_core::pickle::read_all(&older).map(HashMap::from_iter), older),
        };
        Ok((file.clone(), tensors.map_err(fault(&file))?))
    }
}

/// The values of an array, from the tensor of its name.
pub(super) fn values(
    tensors: &HashMap<String, Tensor>,
    WeightArray { name, matrices }: &WeightArray,
) -> candle_core::Result<Vec<f32>> {
    let Some(tensor) = tensors.get(name) else { candle_core::bail!("{name} is missing") };
    let tensor = match tensor.rank() {
        1 => tensor.unsqueeze(0)?,
        _ if name == EMBEDDING => tensor.clone(),
        _ => tensor.t()?,
    };
    if tensor.dims() != [matrices[0].0, matrices[0].1] {
        candle_core::bail!("{name} has another shape than config.json says");
    }
    tensor.to_dtype(DType::F32)?.flatten_all()?.to_vec1()
}
