//! What a model reads: the specification, and before each choice the draft so far.

mod features;
mod leaves;
mod nodes;
mod packed;
mod text;

use std::path::Path;

use latchwork_aiger::Circuit;
use latchwork_models::{Architecture, Config, Example, Model, Pretrained, Relations, Source, Step, T5};
use latchwork_spec::{Player, Spec};

use self::leaves::Leaves;
use self::nodes::Nodes;
use self::packed::Packed;
use crate::vocabulary::Vocabulary;
use crate::{DoesNotFit, Draft, Error, Layout, ModelError, Query, Reading};

/// The configuration of a hierarchical transformer that reads specifications and writes circuits.
pub fn config(architecture: Architecture, layout: Layout) -> Config {
    let ((features, relations, relational), labels) = (token_sizes(layout), Vocabulary::new(layout).labels());
    Config { architecture, features, labels, relations, relational, layout: layout.to_json() }
}

/// A model that reads [`Reading::Leaves`], turned into one that reads [`Reading::Runs`]. It gives the same candidates
/// until it is trained. Any other model stays as it is.
pub fn with_runs(model: Model) -> Result<Model, ModelError> {
    let layout = checked_layout(&model)?;
    if layout.reading != Reading::Leaves {
        return Ok(model);
    }
    let layout = Layout { reading: Reading::Runs, ..layout };
    model.with_more_features(token_sizes(layout).0, layout.to_json())
}

/// The features and relations that a transformer needs for `layout`, and whether it is relational.
fn token_sizes(layout: Layout) -> (usize, Relations, bool) {
    match layout.reading {
        Reading::Leaves => (leaves::FEATURES, leaves::RELATIONS, true),
        Reading::Runs => (leaves::FEATURES_WITH_RUNS, leaves::RELATIONS, true),
        Reading::Nodes | Reading::Text | Reading::Packed => {
            (Nodes::new(&Vocabulary::new(layout)).count(), Relations::NONE, false)
        }
    }
}

/// The model's layout, if the sizes of its network agree with it.
pub(crate) fn checked_layout(model: &Model) -> Result<Layout, ModelError> {
    let (layout, config) = (Layout::of(model)?, model.config());
    let tokens_agree = match model.t5() {
        Some(_) if layout.reading == Reading::Packed => config.features == Packed::new(Vocabulary::new(layout)).count(),
        Some(_) => layout.reading == Reading::Text,
        None => {
            !layout.reading.is_for_t5() && (config.features, config.relations, config.relational) == token_sizes(layout)
        }
    };
    let agrees = tokens_agree && config.labels == Vocabulary::new(layout).labels();
    agrees.then_some(layout).ok_or(ModelError::Config("the model's features or labels do not fit its layout"))
}

/// The T5 in a folder, set up to read specifications and to write circuits. Fails if its tokenizer would lose any word that they need.
pub fn pretrained(folder: &Path, layout: Layout) -> Result<Model, ModelError> {
    let reading = if layout.reading.is_for_t5() { layout.reading } else { Reading::Text };
    let vocabulary = Vocabulary::new(layout);
    let model = Pretrained(folder.into()).load(Layout { reading, ..layout }.to_json(), vocabulary.labels())?;
    model.t5().map(|t5| t5.check(&text::every_word(t5, vocabulary.labels())?)).transpose()?;
    match model.t5().filter(|_| reading == Reading::Packed).map(|t5| Packed::new(vocabulary).phrases(t5)) {
        Some(phrases) => model.with_vocabulary(&phrases?),
        None => Ok(model),
    }
}

#[derive(Clone, Debug)]
enum Reader<'m> {
    Leaves(Leaves),
    Nodes(Nodes),
    Text(&'m T5),
    Packed(&'m T5, Packed),
}

/// A query, turned into the tokens of one model.
#[derive(Clone, Debug)]
pub struct Prompt<'m> {
    query: Query,
    source: Source,
    reader: Reader<'m>,
}

impl<'m> Prompt<'m> {
    /// The prompt for `spec`, with its properties in their own order.
    pub fn of(model: &'m Model, spec: &Spec) -> Result<Self, Error> {
        Self::new(model, Query::new(Layout::of(model)?, spec)?)
    }

    /// The prompt for a query, which must have the model's layout.
    pub fn new(model: &'m Model, query: Query) -> Result<Self, Error> {
        if checked_layout(model)? != query.layout {
            return Err(ModelError::Input("the query was made for another layout than the model's").into());
        }
        let (source, reader) = match (query.layout.reading, model.t5()) {
            (Reading::Packed, Some(t5)) => {
                let packed = Packed::new(query.vocabulary);
                (t5.source(packed.read(&query)).ok_or(DoesNotFit::Tokens(T5::MAX_TOKENS))?, Reader::Packed(t5, packed))
            }
            (_, Some(t5)) => {
                let source = t5.read(&text::of(&query, t5)?)?.ok_or(DoesNotFit::Tokens(T5::MAX_TOKENS))?;
                (source, Reader::Text(t5))
            }
            (Reading::Leaves | Reading::Runs, _) => {
                let (source, leaves) = Leaves::read(&query);
                (source, Reader::Leaves(leaves))
            }
            _ => {
                let nodes = Nodes::new(&query.vocabulary);
                (nodes.read(&query), Reader::Nodes(nodes))
            }
        };
        Ok(Self { query, source, reader })
    }

    /// The query.
    pub fn query(&self) -> &Query {
        &self.query
    }

    /// What the encoder reads.
    pub fn source(&self) -> &Source {
        &self.source
    }

    /// What the decoder reads before it extends `draft`, which is of this prompt's query.
    pub fn step(&self, draft: &Draft) -> Step {
        let named = || draft.allowed().map(|label| label as u16).collect();
        let after_last =
            |t5: &T5| t5.step(&self.source, draft.moves.len(), draft.moves.last().map(|last| last.label), named());
        match &self.reader {
            Reader::Leaves(leaves) => leaves.step(draft),
            Reader::Nodes(nodes) => {
                let relations = vec![0; self.source.tokens.len() + draft.moves.len() + 1];
                Step { features: nodes.features(draft), relations, named: named(), offers: Vec::new() }
            }
            Reader::Text(t5) => after_last(t5),
            Reader::Packed(t5, packed) => {
                let mut step = after_last(t5);
                step.features.extend(packed.hole_tokens(draft));
                step
            }
        }
    }

    /// The training example whose target is `circuit`. Its inputs and outputs are matched to signals by position.
    pub fn example(&self, player: Player, circuit: &Circuit) -> Result<Example, DoesNotFit> {
        let mut draft = Draft::new(&self.query);
        let taught = |label| {
            let step = self.step(&draft);
            draft.write(label);
            (step, label)
        };
        let target = self.query.labels(player, circuit)?.into_iter().map(taught).collect();
        Ok(Example { source: self.source.clone(), target })
    }
}
