//! Results as text and as JSON, with their exit statuses.

use latchwork_sygus::{Outcome, Value, Verdict};
use serde_json::json;

const SUCCESS: u8 = 0;
const REFUTED: u8 = 1;
pub const BAD_INPUT: u8 = 2;
const UNDECIDED: u8 = 3;

/// What goes to standard output, and the exit status.
pub struct Report {
    pub text: String,
    pub status: u8,
}

impl Report {
    pub fn success(text: String) -> Self {
        Self { text, status: SUCCESS }
    }

    pub fn of_outcome(outcome: Outcome, as_json: bool) -> Self {
        if let Outcome::Solved(_, strategy) | Outcome::Infeasible(strategy) = outcome {
            tracing::info!("answered by {strategy}");
        }
        let (status, text, json) = match outcome {
            Outcome::Solved(solution, strategy) => {
                let text = solution.to_string();
                let json = json!({"verdict": "solved", "strategy": strategy.name(), "answer": text});
                (SUCCESS, text, json)
            }
            Outcome::Infeasible(strategy) => {
                (REFUTED, "infeasible".into(), json!({"verdict": "infeasible", "strategy": strategy.name()}))
            }
            Outcome::Fail(reason) => {
                tracing::warn!("{reason}");
                (UNDECIDED, "fail".into(), json!({"verdict": "fail", "reason": reason.to_string()}))
            }
        };
        Self { text: if as_json { json.to_string() } else { text }, status }
    }

    pub fn of_verdict(verdict: Verdict, as_json: bool) -> Self {
        let (status, text, json) = match verdict {
            Verdict::Correct => (SUCCESS, "HOLDS".into(), json!({"verdict": "HOLDS"})),
            Verdict::OffGrammar(name) => {
                let why =
                    format!("the body of {name} is outside its grammar, or holds a quantifier or a free variable");
                (REFUTED, format!("VIOLATED\n{why}"), json!({"verdict": "VIOLATED", "off_grammar": name}))
            }
            Verdict::Wrong(counterexample) => {
                let (assignment, calls) = (&counterexample.assignment, &counterexample.calls);
                let facts = assignment.iter().chain(calls);
                let lines: String = facts.map(|(term, value)| format!("\n  {term} = {value}")).collect();
                let json = json!({"verdict": "VIOLATED", "assignment": list(assignment), "calls": list(calls)});
                (REFUTED, format!("VIOLATED\na constraint fails{lines}"), json)
            }
            Verdict::Unknown(reason) => {
                tracing::warn!("{reason}");
                (UNDECIDED, "UNKNOWN".into(), json!({"verdict": "UNKNOWN", "reason": reason.to_string()}))
            }
        };
        Self { text: if as_json { json.to_string() } else { text }, status }
    }
}

/// Values stay SMT-LIB text, since JSON's numbers are too narrow for them.
fn list(facts: &[(String, Value)]) -> serde_json::Value {
    facts.iter().map(|(term, value)| json!({"term": term, "value": value.to_string()})).collect()
}
