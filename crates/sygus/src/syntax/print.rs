//! Terms as SMT-LIB text.

use std::borrow::Cow;
use std::fmt::{self, Write};

use num_traits::Signed;
use rustc_hash::FxHashMap;

use crate::term::Head;
use crate::{Function, Problem, Term, Value};

/// An answer up to this size is written as a tree, which every reader of answers understands.
pub(crate) const MAX_TREE: u32 = 200_000;

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(truth) => write!(f, "{truth}"),
            Self::Int(n) if n.is_negative() => write!(f, "(- {})", n.magnitude()),
            Self::Int(n) => write!(f, "{n}"),
            Self::BitVec(width, bits) => {
                let hex = width % 4 == 0;
                let (prefix, radix, length) = if hex { ("#x", 16, width / 4) } else { ("#b", 2, *width) };
                let digits = bits.to_str_radix(radix);
                write!(f, "{prefix}{}{digits}", "0".repeat((length as usize).saturating_sub(digits.len())))
            }
            Self::String(chars) => {
                f.write_char('"')?;
                for (at, &code) in chars.iter().enumerate() {
                    match char::from_u32(code) {
                        Some('"') => f.write_str("\"\"")?,
                        Some(c @ ' '..='~') if c != '\\' || chars.get(at + 1) != Some(&'u'.into()) => {
                            f.write_char(c)?
                        }
                        _ => write!(f, "\\u{{{code:x}}}")?,
                    }
                }
                f.write_char('"')
            }
        }
    }
}

/// A name, between bars if it needs them.
pub(crate) fn symbol(name: &str) -> Cow<'_, str> {
    let simple = name.chars().all(|c| c.is_ascii_alphanumeric() || "~!@$%^&*_-+=<>.?/".contains(c));
    if simple && name.starts_with(|c: char| !c.is_ascii_digit()) { name.into() } else { format!("|{name}|").into() }
}

/// The name by which Z3 knows a variable or function. The user's names never reach it, so none can clash with its own.
pub(crate) fn neutral_name(head: &Head) -> String {
    match head {
        Head::Var(number) => format!("v{number}"),
        Head::Param(position) => format!("p{position}"),
        Head::Hole(position) => format!("h{position}"),
        Head::Unknown(index) => format!("f{index}"),
        _ => String::new(),
    }
}

/// Writes `term`, naming its variables, parameters, holes and unknown functions by `name`. With `share`, repeated
/// subterms are bound by `let`.
pub(crate) fn term(term: &Term, name: &dyn Fn(&Head) -> String, share: bool) -> String {
    let mut printer = Printer { name, share, bound: FxHashMap::default(), text: String::new() };
    printer.scope(term);
    printer.text
}

/// Writes a term for Z3.
pub(crate) fn smt(formula: &Term) -> String {
    term(formula, &neutral_name, true)
}

/// Writes `((name sort)...)`.
pub(crate) fn sorted_names(terms: &[Term], name: &dyn Fn(&Head) -> String) -> String {
    let pairs: Vec<_> = terms.iter().map(|term| format!("({} {})", name(term.head()), term.sort())).collect();
    format!("({})", pairs.join(" "))
}

/// Writes the `define-fun` that gives `function` its `body`.
pub(crate) fn definition(problem: &Problem, function: &Function, body: &Term) -> String {
    let name = |head: &Head| match *head {
        Head::Param(position) => symbol(&function.param_names[position]).into(),
        Head::Unknown(index) => symbol(&problem.functions[index].name).into(),
        _ => neutral_name(head),
    };
    let repetitive = function.grammar.is_none() && body.size() as usize > 200 + 4 * body.subterms().len();
    let text = term(body, &name, repetitive || body.size() > MAX_TREE);
    let params = sorted_names(&function.param_terms(), &name);
    format!("(define-fun {} {params} {} {text})", symbol(&function.name), function.sort)
}

impl fmt::Debug for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&crate::with_stack(|| term(self, &neutral_name, self.size() > 200)))
    }
}

struct Printer<'a> {
    name: &'a dyn Fn(&Head) -> String,
    share: bool,
    bound: FxHashMap<&'a Term, usize>,
    text: String,
}

impl<'a> Printer<'a> {
    /// Writes a term whose subterms, up to the next quantifiers, may be bound at its root.
    fn scope(&mut self, root: &'a Term) {
        let layers = if self.share { self.layers(root) } else { Vec::new() };
        for layer in &layers {
            self.text.push_str("(let (");
            let first = self.bound.len();
            for (&term, number) in layer.iter().zip(first..) {
                self.text.push_str(&format!("(_let_{number} "));
                self.write(term);
                self.text.push(')');
            }
            self.bound.extend(layer.iter().copied().zip(first..));
            self.text.push_str(") ");
        }
        self.write(root);
        for layer in &layers {
            self.text.push(')');
            layer.iter().for_each(|term| _ = self.bound.remove(term));
        }
    }

    /// The repeated subterms, in layers that each use only earlier ones.
    fn layers(&self, root: &'a Term) -> Vec<Vec<&'a Term>> {
        let open = |term: &Term| !term.is_quantifier() && !self.bound.contains_key(term);
        let subterms = root.subterms_within(open);
        let mut uses = FxHashMap::<&Term, u32>::default();
        for arg in subterms.iter().filter(|term| open(term)).flat_map(|term| term.args()) {
            *uses.entry(arg).or_default() += 1;
        }
        let mut layers: Vec<Vec<_>> = Vec::new();
        let mut needed = FxHashMap::<&Term, usize>::default();
        for term in subterms {
            let mut layer = term.args().iter().filter_map(|arg| needed.get(arg)).max().map_or(0, |&layer| layer);
            if term.size() > 3 && uses.get(term).is_some_and(|&uses| uses > 1) && !self.bound.contains_key(term) {
                layers.resize(layers.len().max(layer + 1), Vec::new());
                layers[layer].push(term);
                layer += 1;
            }
            needed.insert(term, layer);
        }
        layers
    }

    fn write(&mut self, term: &'a Term) {
        if let Some(number) = self.bound.get(term) {
            return self.text.push_str(&format!("_let_{number}"));
        }
        let args = term.args();
        if !args.is_empty() {
            self.text.push('(');
        }
        match term.head() {
            Head::Const(value) => self.text.push_str(&value.to_string()),
            Head::Op(op) => self.text.push_str(&op.to_string()),
            Head::Defined(definition) => self.text.push_str(&symbol(&definition.name)),
            head @ (Head::Forall | Head::Exists) => {
                let binder = if *head == Head::Forall { "forall" } else { "exists" };
                self.text.push_str(&format!("{binder} {} ", sorted_names(&args[..args.len() - 1], self.name)));
                self.scope(&args[args.len() - 1]);
                return self.text.push(')');
            }
            head => self.text.push_str(&(self.name)(head)),
        }
        for arg in args {
            self.text.push(' ');
            self.write(arg);
        }
        if !args.is_empty() {
            self.text.push(')');
        }
    }
}
