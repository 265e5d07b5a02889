use latchwork_sygus::{Options, Problem, Value, Verdict};

use crate::{fixture, verdict};

fn largest(body: &str) -> Verdict {
    let problem = Problem::load(&fixture("problems/maximum.sl")).unwrap();
    verdict(&problem, &format!("((define-fun largest ((p Int) (q Int) (r Int)) Int {body}))"), &Options::default())
}

#[test]
fn a_right_answer_may_rename_parameters_and_use_let() {
    assert_eq!(largest("(let ((m (ite (< p q) q p))) (ite (< m r) r m))"), Verdict::Correct);
}

#[test]
fn a_right_answer_outside_the_grammar_is_refused() {
    assert_eq!(largest("(let ((m (ite (<= p q) q p))) (ite (< m r) r m))"), Verdict::OffGrammar("largest".into()));
}

#[test]
fn a_wrong_answer_gets_a_point_where_it_fails() {
    let Verdict::Wrong(counterexample) = largest("(ite (< p q) q p)") else { panic!("accepted") };
    let value = |name: &str| match counterexample.assignment.iter().find(|(own, _)| own == name) {
        Some((_, Value::Int(n))) => n.clone(),
        other => panic!("{other:?}"),
    };
    assert!(value("z") > value("x").max(value("y")));
    assert_eq!(counterexample.calls[0].1, Value::Int(value("x").max(value("y"))));
}

#[test]
fn a_fault_at_one_point_is_found_and_quantifiers_are_refused() {
    let problem =
        Problem::parse("(synth-fun f ((x Int)) Int) (declare-var x Int) (constraint (= (f x) x)) (check-synth)");
    let problem = problem.unwrap();
    let judge = |body: &str| verdict(&problem, &format!("(define-fun f ((x Int)) Int {body})"), &Options::default());
    let Verdict::Wrong(counterexample) = judge("(ite (= x 987654321) 0 x)") else { panic!("accepted") };
    assert_eq!(counterexample.assignment, [("x".to_owned(), Value::Int(987654321.into()))]);
    assert_eq!(judge("(ite (exists ((y Int)) (> y x)) x 0)"), Verdict::OffGrammar("f".into()));
}

#[test]
fn an_answer_must_define_each_function_with_its_signature() {
    let problem = Problem::load(&fixture("problems/involution.sl")).unwrap();
    let message = |answer| problem.parse_solution(answer).unwrap_err().to_string();
    assert!(message("()").contains("does not define `mirror`"));
    assert!(message("(define-fun mirror () Int 1)").contains("another signature"));
    assert!(message("(define-fun mirror ((y Int)) Int x)").contains("unknown symbol `x`"));
}

#[test]
fn a_let_inside_a_production_does_not_let_its_uses_differ() {
    let problem =
        Problem::parse("(synth-fun f () Int ((Start Int (1 2 (abs (let ((z Int Start)) (+ z z))))))) (check-synth)");
    let verdict = verdict(&problem.unwrap(), "(define-fun f () Int (abs (+ 1 2)))", &Options::default());
    assert!(matches!(verdict, Verdict::Unknown(_)), "{verdict:?}");
}
