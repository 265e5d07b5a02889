//! Names that look like something else stay names.

use latchwork_sygus::{Options, Outcome, Problem, Verdict, solve};

use crate::{ample, solved, verdict};

fn parse(text: &str) -> Problem {
    Problem::parse(&format!("{text} (check-synth)")).unwrap()
}

#[test]
fn odd_names_reach_neither_z3_nor_the_answer_as_anything_else() {
    let names = [
        "|let|",
        "|forall|",
        "|!|",
        "|_|",
        "|assert|",
        "|1|",
        "|#x1|",
        "|-1|",
        "||",
        "|a b|",
        "|) (exit) ; \"|",
        "|名\n前|",
        "select",
        "v0",
        "f0",
        "_let_0",
        "Int",
    ];
    for (at, function) in names.iter().enumerate() {
        let variable = names[(at + 1) % names.len()];
        let problem = parse(&format!(
            "(synth-fun {function} (({variable} Int)) Int) (declare-var {variable} Int)
             (constraint (= ({function} {variable}) (+ {variable} 1)))"
        ));
        let answer = solved(&problem, &Options::default()).to_string();
        assert!(answer.starts_with(&format!("(\n(define-fun {function} (({variable} Int)) Int ")), "{answer}");
        let identity = format!("(define-fun {function} ((x Int)) Int x)");
        assert!(matches!(verdict(&problem, &identity, &Options::default()), Verdict::Wrong(_)), "{function}");
    }
}

#[test]
fn a_quoted_number_is_not_that_number() {
    let problem = parse("(declare-var |5| Int) (constraint (= |5| 5))");
    assert!(matches!(verdict(&problem, "", &Options::default()), Verdict::Wrong(_)));
}

#[test]
fn a_parameter_captures_nothing_in_the_answer() {
    let problem = parse("(synth-fun f ((true Bool)) Bool) (declare-var b Bool) (constraint (f b))");
    let printed = problem.parse_solution("(define-fun f ((b Bool)) Bool true)").unwrap().to_string();
    assert_eq!(printed, "(\n(define-fun f ((true_ Bool)) Bool true)\n)");
    solved(&problem, &Options::default());

    let doubled = format!("(let ((y x)) {}(- y x){})", "(let ((y (+ y y))) ".repeat(10), ")".repeat(10));
    let problem = parse("(synth-fun f ((_let_0 Int)) Int) (constraint (= (f 1) 1023))");
    let printed = problem.parse_solution(&format!("(define-fun f ((x Int)) Int {doubled})")).unwrap().to_string();
    assert!(printed.contains("(let "), "{printed}");
    assert_eq!(verdict(&problem, &printed, &Options::default()), Verdict::Correct);
}

#[test]
fn an_answer_does_without_an_operator_that_the_problem_redefines() {
    let problem = parse(
        "(define-fun minus ((x Int)) Int (- 0 x)) (define-fun - ((x Int) (y Int)) Int 7)
         (synth-fun f () Bool) (synth-fun g ((x Int)) Int ((S Int)) ((S Int (x (minus S)))))
         (declare-var x Int) (constraint (= (g x) (minus x)))",
    );
    assert!(solved(&problem, &Options::default()).to_string().contains("(minus x)"));

    let problem = parse(
        "(synth-fun f ((x Int)) Int ((S Int)) ((S Int ((abs x))))) (define-fun abs ((x Int)) Int 7)
         (constraint (= (f 2) 2))",
    );
    assert!(matches!(solve(&problem, &Options::default(), &ample()), Ok(Outcome::Fail(_))));
}

#[test]
fn a_printed_answer_needs_none_of_its_own_functions() {
    let problem = parse("(synth-fun f ((x Int)) Int)");
    let answer = "(define-fun twice ((y Int)) Int (+ y y)) (define-fun f ((x Int)) Int (twice x))";
    assert_eq!(problem.parse_solution(answer).unwrap().to_string(), "(\n(define-fun f ((x Int)) Int (+ x x))\n)");
}

#[test]
fn odd_strings_pass_through_z3_unchanged() {
    for text in [r#""a"") (exit) ; |""#, r#""\u{5c}u{41}\x41""#, "\"é😀\n(error \"", "\"\nlatchwork-end-of-reply\n\""]
    {
        let problem = parse(&format!(
            "(synth-fun f ((s String)) Bool) (declare-var s String) (constraint (= (f s) (= s (str.++ {text} \"!\"))))
             (constraint (or (f s) (distinct s (str.++ {text} \"!\"))))"
        ));
        solved(&problem, &Options::default());
        let verdict = verdict(&problem, "(define-fun f ((s String)) Bool false)", &Options::default());
        let Verdict::Wrong(counterexample) = verdict else { panic!("{text}: {verdict:?}") };
        let same = parse(&format!("(constraint (= {} (str.++ {text} \"!\")))", counterexample.assignment[0].1));
        assert_eq!(crate::verdict(&same, "", &Options::default()), Verdict::Correct, "{text}");
    }
}
