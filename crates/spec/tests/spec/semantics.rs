//! How sections, semantics and parameters make a specification.

use latchwork_ltl::Formula;
use latchwork_ltl::strategy::{lassos, seeded};
use latchwork_spec::{Place, Section, Semantics, Spec};
use proptest::prelude::*;

use crate::{file, fixture};

const SECTIONS: &str = "OUTPUTS { s; p; q; g; } INPUTS { e; r; a; }
    INITIALLY { e; } PRESET { s; } REQUIREMENTS { r || X r; } INVARIANTS { p || a; } ASSERT { q || a; }
    ASSUMPTIONS { F a; } GUARANTEES { F g; }";

fn sections(header: &str) -> Spec {
    Spec::from_tlsf(&file(header, "", SECTIONS), &[]).unwrap()
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn sections_combine_as_the_standard_says(lasso in lassos(7, 3)) {
        for (header, meaning) in [
            ("SEMANTICS: Mealy", "e -> (s & ((G (r | X r) & F a) -> (G ((p | a) & (q | a)) & F g)))"),
            ("SEMANTICS: Strict, Mealy", "e -> (s & (((p | a) & (q | a)) W !(r | X r)) & ((G (r | X r) & F a) -> F g))"),
        ] {
            let spec = sections(header);
            prop_assert_eq!(lasso.satisfies(&spec.formula()), lasso.satisfies(&Formula::parse(meaning, spec.signals())?));
        }
    }
}

#[test]
fn only_a_moore_target_of_a_mealy_specification_delays_the_outputs() {
    for (header, semantics, formula) in [
        ("SEMANTICS: Mealy TARGET: Mealy", Semantics::Mealy, "(G (r <-> g))"),
        ("SEMANTICS: Moore TARGET: Mealy", Semantics::Moore, "(G (r <-> g))"),
        ("SEMANTICS: Moore,Strict TARGET: Moore TAGS: \"a\", b", Semantics::Moore, "(G (r <-> g))"),
        ("TAGS: TARGET: Moore SEMANTICS: Mealy", Semantics::Moore, "(G (r <-> (X g)))"),
    ] {
        let spec = Spec::from_tlsf(&file(header, "", "INPUTS { r; } OUTPUTS { g; } ASSERT { r <-> g; }"), &[]).unwrap();
        assert_eq!((spec.semantics(), &*spec.to_ltl()), (semantics, formula), "{header}");
    }
}

#[test]
fn properties_are_split_and_keep_their_place() {
    let spec = Spec::read(fixture("arbiter.tlsf"), &[("n".into(), 5), ("n".into(), 3)]).unwrap();
    assert_eq!((spec.name(), spec.outputs().join(" ")), (Some("Arbiter"), "g_0 g_1 g_2".into()));
    let places: Vec<Place> = spec.guarantees().iter().map(|property| property.place).collect();
    let place = |section, line| [Place::Tlsf { section, line }; 3];
    assert_eq!(places, [place(Section::Assert, 19), place(Section::Guarantee, 23)].concat());
}

#[test]
fn an_override_reaches_the_parameters_that_depend_on_it() {
    let text = file("SEMANTICS: Mealy", "PARAMETERS { m = 2 * n; n = 1 }", "INPUTS { r[m]; none[0]; }");
    assert_eq!(Spec::from_tlsf(&text, &[("n".into(), 3)]).unwrap().inputs().len(), 6);
}

#[test]
fn every_fixture_is_read() {
    for (name, semantics, properties) in [
        ("arbiter.tlsf", Semantics::Mealy, 3),
        ("full_arbiter.tlsf", Semantics::Mealy, 9),
        ("hasty_arbiter.tlsf", Semantics::Mealy, 3),
        ("handshake.tlsf", Semantics::Moore, 7),
        ("shared_bus.json", Semantics::Mealy, 3),
    ] {
        let spec = Spec::read(fixture(name), &[]).unwrap();
        assert_eq!((spec.semantics(), spec.properties().count()), (semantics, properties), "{name}");
    }
}
