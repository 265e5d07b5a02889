//! What a model reads: the specification, and before each choice the draft so far.

mod features;
mod leaves;
mod nodes;
mod text;

use std::path::Path;

use latchwork_aiger::Circuit;
use latchwork_models::{
    Architecture, Config, Example, Layout, Model, Pretrained, Reading, Relations, Source, Step, T5,
};
use latchwork_spec::{Player, Spec};

use self::leaves::Leaves;
use self::nodes::Nodes;
use crate::vocabulary::Vocabulary;
use crate::{DoesNotFit, Draft, Error, ModelError, Query};

/// The configuration of a hierarchical transformer that reads specifications and writes circuits.
pub fn config(architecture: Architecture, layout: Layout) -> Config {
    let (vocabulary, relational) = (Vocabulary::new(layout), layout.reading == Reading::Leaves);
    let (features, relations) = if relational {
        (leaves::FEATURES, leaves::RELATIONS)
    } else {
        (Nodes::new(&vocabulary).count(), Relations::NONE)
    };
    Config { architecture, features, labels: vocabulary.labels(), relations, relational, layout }
}

/// The T5 in a folder, set up to read specifications and to write circuits. Fails if its tokenizer would lose any of them.
pub fn pretrained(folder: &Path, layout: Layout) -> Result<Model, ModelError> {
    let (layout, labels) = (Layout { reading: Reading::Text, ..layout }, Vocabulary::new(layout).labels());
    let model = Pretrained(folder.into()).load(layout, labels)?;
    model.t5().map(|t5| t5.check(&text::every_word(t5, labels)?)).transpose()?;
    Ok(model)
}

#[derive(Clone, Debug)]
enum Reader<'m> {
    Leaves(Leaves),
    Nodes(Nodes),
    Text(&'m T5),
}

/// A query as one model reads it.
#[derive(Clone, Debug)]
pub struct Prompt<'m> {
    query: Query,
    source: Source,
    reader: Reader<'m>,
}

impl<'m> Prompt<'m> {
    /// For `spec` with its properties in their order.
    pub fn of(model: &'m Model, spec: &Spec) -> Result<Self, Error> {
        Self::new(model, Query::new(model.config().layout, spec)?)
    }

    /// For a query in the model's layout.
    pub fn new(model: &'m Model, query: Query) -> Result<Self, Error> {
        let own = model.config();
        let is_own = query.layout == own.layout && query.vocabulary.labels() == own.labels;
        let (source, reader) = match (own.layout.reading, model.t5()) {
            (Reading::Text, Some(t5)) if is_own => {
                let source = t5.read(&text::of(&query, t5)?)?.ok_or(DoesNotFit::Tokens(T5::MAX_TOKENS))?;
                (source, Reader::Text(t5))
            }
            (reading, _) if !is_own || reading == Reading::Text || *own != config(own.architecture, own.layout) => {
                return Err(ModelError::Input("the model was made for another vocabulary").into());
            }
            (Reading::Leaves, _) => {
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
        match &self.reader {
            Reader::Leaves(leaves) => leaves.step(draft),
            Reader::Nodes(nodes) => {
                let relations = vec![0; self.source.tokens.len() + draft.moves.len() + 1];
                Step { features: nodes.features(draft), relations, named: named(), offers: Vec::new() }
            }
            Reader::Text(t5) => {
                t5.step(&self.source, draft.moves.len(), draft.moves.last().map(|last| last.label), named())
            }
        }
    }

    /// The sample that teaches `circuit`, which is bound by position, as the answer.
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
