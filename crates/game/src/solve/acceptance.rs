//! Emerson-Lei acceptance: a Boolean function of the colours that a play sees infinitely often.

use latchwork_bdd::{Bdd, Manager};
use latchwork_budget::Limit;
use latchwork_spec::Player;
use rustc_hash::FxHashMap;

use crate::translate::events::as_event;
use crate::translate::term::{Root, Term, Terms};

pub(crate) struct Acceptance {
    /// The edges of each colour.
    pub colours: Vec<Bdd>,
    /// Has one variable for each colour, in a manager of its own.
    pub function: Bdd,
}

impl Acceptance {
    /// What `condition` says of the plays in which no event happens.
    pub fn of(terms: &Terms, condition: Term) -> Result<Self, Limit> {
        let manager = Manager::new(&terms.budget);
        manager.set_reordering(false);
        let known = FxHashMap::from_iter([(Term::TRUE, manager.constant(true))]);
        let mut builder = Builder { manager, colours: Vec::new(), known };
        let function = builder.function(terms, condition)?;
        Ok(Self { colours: builder.colours, function })
    }

    /// Lets each of `colours` count against `player`, whether it is seen infinitely often or not.
    pub fn concede(&mut self, player: Player, colours: &[Bdd]) -> Result<(), Limit> {
        let conceded =
            self.function.support().into_iter().filter(|colour| colours.contains(&self.colours[colour.index()]));
        let conceded = self.function.manager().variables(conceded);
        self.function = match player {
            Player::System => self.function.forall(&conceded)?,
            Player::Environment => self.function.exists(&conceded)?,
        };
        Ok(())
    }
}

struct Builder {
    manager: Manager,
    colours: Vec<Bdd>,
    known: FxHashMap<Term, Bdd>,
}

impl Builder {
    fn function(&mut self, terms: &Terms, condition: Term) -> Result<Bdd, Limit> {
        if let Some(function) = self.known.get(&condition) {
            return Ok(function.clone());
        }
        let colour = terms.as_recurrence(condition).and_then(|body| terms.as_letter(body));
        let function = match (terms.root(condition), colour) {
            (_, Some(colour)) => {
                self.colours.push(colour);
                self.manager.literal(self.manager.add_variable(), true)
            }
            (Root::All(operands), _) => {
                let operands = operands.iter().map(|&operand| self.function(terms, operand));
                let operands = operands.collect::<Result<Vec<_>, _>>()?;
                self.manager.all(operands)?
            }
            _ if as_event(terms, condition).is_some() => self.manager.constant(false),
            _ => !self.function(terms, !condition)?,
        };
        self.known.insert(condition, function.clone());
        Ok(function)
    }
}
