//! T5 against Hugging Face's. `benches/models/t5_reference.py` wrote the fixture;
//! `T5_REFERENCE` names another such folder.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use candle_core::{DType, Device, Tensor};
use candle_transformers::models::t5 as stock;

use super::pretrained::values;
use crate::model::tests::ARITHMETICS;
use crate::pass::Fused;
use crate::{Architecture, Decoder, Error, Example, Model, Prefix, Pretrained};

fn fixture() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/tiny-t5")
}

fn folder() -> PathBuf {
    std::env::var_os("T5_REFERENCE").map_or_else(fixture, PathBuf::from)
}

fn reference() -> HashMap<String, Tensor> {
    candle_core::safetensors::load(folder().join("reference.safetensors"), &Device::Cpu).unwrap()
}

/// The rows of a padded tensor, without the padding.
fn rows(name: &str) -> Vec<Vec<usize>> {
    let unpadded = |row: Vec<i64>| row.into_iter().filter_map(|token| token.try_into().ok()).collect();
    reference()[name].to_vec2().unwrap().into_iter().map(unpadded).collect()
}

/// Every token is a label.
fn model() -> Model {
    let (pretrained, tokens) = (Pretrained(folder()), reference()["logits"].dim(2).unwrap());
    pretrained.load_with(pretrained.tokenizer().unwrap(), Box::default(), (0..tokens as u16).collect()).unwrap()
}

fn examples(model: &Model) -> Vec<Example> {
    let texts: Vec<String> = serde_json::from_slice(&std::fs::read(folder().join("sources.json")).unwrap()).unwrap();
    let (t5, all) = (model.t5().unwrap(), Vec::from_iter(0..model.config().labels as u16));
    let example = |(text, labels): (&String, Vec<usize>)| {
        let source = t5.read(text).unwrap().unwrap();
        let step = |place: usize| t5.step(&source, place, place.checked_sub(1).map(|last| labels[last]), all.clone());
        Example { target: (0..labels.len()).map(|place| (step(place), labels[place])).collect(), source }
    };
    texts.iter().zip(rows("labels")).map(example).collect()
}

fn assert_close(name: &str, actual: &[f32], expected: &[f32]) {
    let error: f32 = actual.iter().zip(expected).map(|(a, b)| (a - b).powi(2)).sum();
    let norm: f32 = expected.iter().map(|value| value * value).sum();
    println!("{name}: relative error {:e}", (error / norm).sqrt());
    assert!(actual.len() == expected.len() && error < 1e-7 * norm, "{name}: {error} against {norm}");
}

#[test]
fn the_tokens_are_hugging_faces() {
    let examples = examples(&model());
    let tokens = |example: &Example| example.source.tokens.iter().map(|bag| usize::from(bag[0])).collect::<Vec<_>>();
    assert_eq!(Vec::from_iter(examples.iter().map(tokens)), rows("tokens"));
    let [long, short] = [0, 1].map(|index| examples[index].source.tokens.len());
    assert!(long > 130 && (41..long).contains(&short) && examples[0].target.len() > 40);
}

#[test]
fn loss_and_gradients_are_hugging_faces() {
    for &arithmetic in ARITHMETICS {
        let (model, reference) = (model().with(arithmetic).unwrap(), reference());
        let (gradient, tokens) = (model.gradient(&examples(&model)).unwrap(), rows("labels").concat().len() as f32);
        assert_close("loss", &[2. * gradient.loss() / tokens], &[reference["loss"].to_scalar().unwrap()]);
        let arrays = gradient.arrays.values().unwrap();
        assert_eq!(arrays.len(), reference.len() - 4);
        for (sums, array) in arrays.iter().zip(model.arrays()) {
            let means: Vec<f32> = sums.iter().map(|sum| sum / tokens).collect();
            assert_close(&array.name, &means, &values(&reference, &array).unwrap());
        }
    }
}

#[test]
fn cached_logits_are_hugging_faces() {
    let (model, logits) = (model(), reference()["logits"].to_vec3::<f32>().unwrap());
    for (example, logits) in examples(&model).iter().zip(logits) {
        let (mut decoder, mut prefix) = (Decoder::new(&model, [&example.source]).unwrap(), [Prefix::empty(0)]);
        example
            .target
            .iter()
            .for_each(|(step, _)| drop(decoder.step(&mut prefix, std::slice::from_ref(step)).unwrap()));
        assert_close("logits", &decoder.projected.steps, &logits[..example.target.len()].concat());
    }
}

/// The newer layout is made from the older one, and read by candle's own T5 too.
#[test]
fn both_layouts_give_one_model_with_candles_encoder() {
    let (older, newer) = (Pretrained(fixture()), tempfile::tempdir().unwrap());
    let tensors = HashMap::from_iter(candle_core::pickle::read_all(fixture().join("pytorch_model.bin")).unwrap());
    candle_core::safetensors::save(&tensors, newer.path().join("model.safetensors")).unwrap();
    older.tokenizer().unwrap().save(newer.path().join("tokenizer.json"), false).unwrap();
    std::fs::copy(fixture().join("config.json"), newer.path().join("config.json")).unwrap();
    let [model, same] = [older, Pretrained(newer.path().into())].map(|folder| folder.load(Box::default(), 90).unwrap());
    assert!(model.to_bytes().unwrap() == same.to_bytes().unwrap());

    let source = model.t5().unwrap().read(&"ensure always or 9 next 18 ".repeat(9)).unwrap().unwrap();
    let (sources, mut pass) = (
        crate::batch::Sources::pack([&source], model.config()).unwrap(),
        Fused::new(model.weights(), 32, false).unwrap(),
    );
    model.encode(&sources, &mut pass).unwrap();
    // The encoder's last gain is folded into the keys and values that the decoder's first layer reads.
    let pairs = pass.project(model.decoder_arrays().next().unwrap() + 1, 32 * 32, 64).unwrap();

    let config: stock::Config = serde_json::from_slice(&std::fs::read(fixture().join("config.json")).unwrap()).unwrap();
    let matrices =
        ["k", "v"].map(|name| tensors[&format!("decoder.block.0.layer.1.EncDecAttention.{name}.weight")].clone());
    let weights = candle_nn::VarBuilder::from_tensors(tensors, DType::F32, &Device::Cpu);
    let tokens = Tensor::from_iter(source.tokens.iter().map(|bag| u32::from(bag[0])), &Device::Cpu).unwrap();
    let encoded =
        stock::T5EncoderModel::load(weights, &config).unwrap().forward(&tokens.unsqueeze(0).unwrap()).unwrap();
    let expected = encoded.broadcast_matmul(&Tensor::cat(&matrices, 0).unwrap().t().unwrap()).unwrap();
    assert_close("encoder", &pairs, &expected.flatten_all().unwrap().to_vec1().unwrap());
}

#[test]
fn a_cut_model_keeps_the_weights_of_its_first_layers() {
    let load = || Pretrained(fixture()).load(Box::default(), 90).unwrap();
    let shallow = Architecture { global_layers: 1, decoder_layers: 1, ..load().config().architecture };
    let (whole, cut) = (load(), load().cut(shallow).unwrap());
    let cut = Model::from_bytes(&cut.to_bytes().unwrap()).unwrap();
    assert!(cut.parameter_count() < whole.parameter_count());
    let [whole, cut] = [Model::from_bytes(&whole.to_bytes().unwrap()).unwrap(), cut].map(|model| {
        HashMap::<_, _>::from_iter(model.arrays().into_iter().map(|array| array.name).zip(model.parameters))
    });
    assert!(cut.iter().all(|(name, values)| whole[name] == *values));
    assert!(matches!(load().cut(Architecture { decoder_layers: 9, ..shallow }), Err(Error::Config(_))));
}

#[test]
fn a_narrower_model_keeps_whole_heads_and_every_second_coordinate() {
    let whole = Pretrained(fixture()).load(Box::default(), 90).unwrap();
    let query = whole.arrays().iter().position(|array| array.name.ends_with(".q.weight")).unwrap();
    let expected = Vec::from_iter(whole.parameters[query].chunks(64).flat_map(|rows| &rows[..16]).copied());
    let shape = Architecture { width: 16, heads: 1, feed_forward: 8, ..whole.config().architecture };
    assert_eq!(whole.cut(shape).unwrap().parameters[query], expected);
}

#[test]
fn a_new_vocabulary_keeps_the_vectors_of_its_words() {
    let load = || Pretrained(fixture()).load(Box::default(), 2).unwrap();
    let loss = |model: &Model, source| {
        let t5 = model.t5().unwrap();
        let source = t5.source(source).unwrap();
        let target = vec![(t5.step(&source, 0, None, vec![0, 1]), 1), (t5.step(&source, 1, Some(1), vec![0, 1]), 0)];
        model.gradient(&[Example { source, target }]).unwrap().loss()
    };
    let marked = load().t5().unwrap().read(" always 1").unwrap().unwrap().tokens;
    let small = load().with_vocabulary(&["0", "1", "always"].map(String::from)).unwrap();
    assert_eq!(small.config().features, 4);
    assert_eq!(loss(&small, vec![vec![2], vec![1]]), loss(&load(), marked[1..3].into()));
    assert_eq!(Model::from_bytes(&small.to_bytes().unwrap()).unwrap().t5().unwrap().spell(&[1, 0]).unwrap(), "1 0");
}

#[test]
fn a_saved_model_keeps_its_tokenizer_and_refuses_long_text() {
    let model = Pretrained(fixture()).load(Box::default(), 90).unwrap();
    let again = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
    let t5 = again.t5().unwrap();
    assert_eq!(t5.spell(&[0, 12, 89]).unwrap(), "0 12 89");
    assert_eq!(t5.read("ensure 12").unwrap(), model.t5().unwrap().read("ensure 12").unwrap());
    assert!(t5.read(&" 12".repeat(254)).unwrap().is_some() && t5.read(&" 12".repeat(255)).unwrap().is_none());
    assert!(t5.check("a <-> b\n").is_ok() && matches!(t5.check("a </s> b"), Err(Error::Tokenizer(_))));
}

#[test]
fn a_folder_of_another_kind_is_refused() {
    assert!(matches!(Pretrained(fixture()).load(Box::default(), 200), Err(Error::Tokenizer(_))));
    for (file, from, to, cause) in [
        ("config.json", "\"relu\"", "\"gated-gelu\"", "only T5 1.0"),
        ("config.json", "\"d_ff\": 32", "\"d_ff\": 64", "another shape"),
        ("config.json", "\"num_layers\": 2", "\"num_layers\": 3", "is missing"),
        ("config.json", "\"vocab_size\": 4", "\"vocab_size\": 3", "do not fit"),
        ("vocab.json", "\"<s>\"", "\"<t>\"", "<s> is missing"),
    ] {
        let copy = tempfile::tempdir().unwrap();
        for name in ["config.json", "vocab.json", "merges.txt", "pytorch_model.bin"] {
            std::fs::copy(fixture().join(name), copy.path().join(name)).unwrap();
        }
        std::fs::write(
            copy.path().join(file),
            std::fs::read_to_string(fixture().join(file)).unwrap().replace(from, to),
        )
        .unwrap();
        let message = Pretrained(copy.path().into()).load(Box::default(), 90).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
