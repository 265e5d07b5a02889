//! Training and evaluation of Latchwork's models.
