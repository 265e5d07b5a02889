//! Stands in for `world.rs` in a build without MPI, which no second rank can join.

use crate::{Cluster, Error};

pub enum World {}

impl World {
    pub fn join() -> Result<Self, Error> {
        Err(Error::NoMpi)
    }

    pub fn cluster(&self) -> Cluster {
        match *self {}
    }

    pub fn leave(self) {}
}

pub fn sum(_: &mut [f32]) -> Result<(), Error> {
    Err(Error::NoMpi)
}

pub fn gather<T>(_: &T) -> Result<Vec<T>, Error> {
    Err(Error::NoMpi)
}
