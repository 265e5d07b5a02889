//! Reactive specifications from TLSF and JSON.
