//! SyGuS problems from SMT-LIB files.
//!
//! A file's formula is made valid: negated if it is unsatisfiable, or else filled in with a model. Integer subterms
//! with a common generalisation then become calls of a function to be synthesised, for which that generalisation is a
//! solution.

mod generalise;

use std::path::{Path, PathBuf};
use std::time::Duration;

use latchwork_budget::Budget;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use rustc_hash::FxHashSet;

use self::generalise::{Abstraction, Generalisation};
use crate::clock::Clock;
use crate::oracle::{Judgement, Oracle};
use crate::spec::Spec;
use crate::syntax::{print, read_assertions};
use crate::term::Head;
use crate::z3::{Sat, Z3};
use crate::{Error, Op, Options, Problem, Sort, Term, Undecided, files};

/// How many generalisations of one file are tried for each problem that is wanted of it.
const ATTEMPTS: usize = 6;

/// The making of a set of problems.
#[derive(Clone, Debug)]
pub struct Generation {
    /// SMT-LIB files, and folders of them.
    pub sources: Vec<PathBuf>,
    /// The problems go into its subfolders `train` and `test`, three to one, with those of one source on one side.
    pub folder: PathBuf,
    /// The most problems from one source.
    pub per_source: usize,
    /// The most parameters of a function.
    pub max_arity: usize,
    /// Takes generalisations of every height in turn, instead of the tallest first.
    pub mix_heights: bool,
    /// The time for one source.
    pub time: Duration,
}

impl Generation {
    /// Writes the problems, and tells how many are for training and how many for testing. `options` gives the seed of
    /// the split, and Z3.
    pub fn run(&self, options: &Options) -> Result<[usize; 2], Error> {
        let sides = ["train", "test"].map(|side| self.folder.join(side));
        if let Some(side) = sides.iter().find(|side| side.exists()) {
            return Err(Error::file(side, "this exists already, and two splits must not mix"));
        }
        let mut sources: Vec<_> = files::find(&self.sources, "smt2")?.into_iter().enumerate().collect();
        sources.shuffle(&mut ChaCha8Rng::seed_from_u64(options.seed));
        crate::with_stack(|| {
            let formulas = sources.iter().map(|(_, path)| files::load(path, read_assertions));
            let formulas = formulas.collect::<Result<Vec<_>, _>>()?;
            let mut z3 = Z3::new(&options.z3);
            z3.patience = self.time / 3;
            let mut counts = [0, 0];
            for ((number, path), formula) in sources.iter().zip(&formulas) {
                let mut problems = Vec::new();
                if let Err(reason) = self.derive(formula, &mut z3, &mut problems) {
                    tracing::debug!("{}: {}", path.display(), reason.unless_fatal()?);
                }
                tracing::info!("{}: {} problems", path.display(), problems.len());
                let side = usize::from(3 * counts[1] < counts[0]);
                counts[side] += problems.len();
                let stem = path.file_stem().unwrap_or_default().to_string_lossy();
                for (index, text) in problems.iter().enumerate() {
                    files::write(&sides[side].join(format!("{number:03}-{stem}-{index}.sl")), text)?;
                }
            }
            Ok(counts)
        })
    }

    fn derive(&self, formula: &Term, z3: &mut Z3, problems: &mut Vec<String>) -> Result<(), Undecided> {
        let clock = Clock::alone(Budget::within(self.time));
        let variables = formula.free_vars();
        let (formula, satisfiable) = match z3.check(formula, &variables, &clock)? {
            Sat::Yes(model) => {
                (formula.substitute(variables.into_iter().zip(model.into_iter().map(Term::constant))), true)
            }
            Sat::No => (formula.clone(), false),
            Sat::Unknown => return Err(Undecided::GaveUp),
        };
        let binary = formula.rewrite(|term, args| match term.op() {
            Some(op) if term.sort() == Sort::Int && op.is_left_associative() => {
                args.into_iter().reduce(|left, right| Term::app(op, [left, right])).unwrap_or_else(|| term.clone())
            }
            _ => term.with_args(args),
        });
        let assertions = binary.operands(Op::And);
        let mut seen = FxHashSet::default();
        let abstractions = Abstraction::all(&assertions, self.max_arity, self.mix_heights);
        for abstraction in abstractions.iter().take(ATTEMPTS.saturating_mul(self.per_source)) {
            clock.poll()?;
            let (general, abstracted) = (&abstraction.general, abstraction.apply(&assertions));
            if !seen.insert(abstracted.clone()) {
                continue;
            }
            let text = write_problem(general, &if satisfiable { abstracted } else { abstracted.negated() });
            let problem = Problem::parse(&text).map_err(|_| Undecided::GaveUp)?;
            let spec = Spec::literal(&problem);
            let mut oracle = Oracle::new(&spec, Path::new(""), 0);
            std::mem::swap(&mut oracle.z3, z3);
            let worthwhile = is_worthwhile(&problem, &spec, &general.body(), &mut oracle, &clock);
            std::mem::swap(&mut oracle.z3, z3);
            problems.extend(worthwhile?.then_some(text));
            if problems.len() >= self.per_source {
                break;
            }
        }
        Ok(())
    }
}

/// Whether it is proved that `solution` solves the problem, and that no constant and no single argument does.
fn is_worthwhile(
    problem: &Problem,
    spec: &Spec,
    solution: &Term,
    oracle: &mut Oracle,
    clock: &Clock,
) -> Result<bool, Undecided> {
    let function = &problem.functions[0];
    let constant = Term::var(spec.next_var, Sort::Int);
    let with_constant = spec.formula.with_bodies(std::slice::from_ref(&constant));
    let params = function.param_terms().into_iter().filter(|param| param.sort() == Sort::Int);
    for body in [Term::int(0)].into_iter().chain(params) {
        if !matches!(oracle.judge(&[body], clock)?, Judgement::Refuted(_)) {
            return Ok(false);
        }
    }
    let always = Term::forall(spec.variables.clone(), with_constant);
    Ok(matches!(oracle.z3.check(&always, &[], clock)?, Sat::No)
        && function.admits(solution)
        && oracle.accepts(std::slice::from_ref(solution), clock)?)
}

fn write_problem(general: &Generalisation, constraint: &Term) -> String {
    let name = |head: &Head| match head {
        Head::Unknown(_) => "f".into(),
        Head::Hole(number) => ["I", "B"][*number].into(),
        _ => print::neutral_name(head),
    };
    let symbol = |sort: Sort| Term::hole(usize::from(sort == Sort::Bool), sort);
    let (int, boolean) = (symbol(Sort::Int), symbol(Sort::Bool));
    let params: Vec<_> = general.sorts.iter().enumerate().map(|(at, &sort)| Term::param(at, sort)).collect();
    let mut rules = [&params[..], &[Term::int(0), Term::int(1)]].concat();
    rules.extend([Op::Add, Op::Sub, Op::Eq, Op::Le, Op::Ge].map(|op| Term::binary(op, &int, &int)));
    rules.extend([Op::And, Op::Or].map(|op| Term::binary(op, &boolean, &boolean)));
    rules.extend([boolean.negated(), Term::ite(&boolean, &int, &int)]);
    let body = general.body();
    for part in body.subterms() {
        let rule = part.with_args(part.args().iter().map(|arg| symbol(arg.sort())).collect());
        if !rules.contains(&rule) {
            rules.push(rule);
        }
    }
    let group = |sort: Sort| {
        let own = rules.iter().filter(|rule| rule.sort() == sort).map(|rule| print::term(rule, &name, false));
        own.collect::<Vec<_>>().join(" ")
    };
    let linear = rules.iter().all(|rule| !matches!(rule.op(), Some(Op::Mul | Op::Div | Op::Mod)));
    let declare = |var: &Term| format!("(declare-var {} {})\n", name(var.head()), var.sort());
    format!(
        "; One solution: {}\n(set-logic {})\n(synth-fun f {} Int\n  \
         ((I Int) (B Bool))\n  ((I Int ({}))\n   (B Bool ({}))))\n{}\
         (constraint {})\n(check-synth)\n",
        print::term(&body, &name, false),
        if linear { "LIA" } else { "NIA" },
        print::sorted_names(&params, &name),
        group(Sort::Int),
        group(Sort::Bool),
        constraint.free_vars().iter().map(declare).collect::<String>(),
        print::term(constraint, &name, true),
    )
}
