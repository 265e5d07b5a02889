//! The recursive operations (Bryant, 1986; `restrict` is Coudert and Madre's, 1990).
//!
//! Each one settles its terminal cases, brings its operands into a normal form so that equal problems share a
//! cache entry, and splits on the top variable. No node moves or dies meanwhile, so plain edges suffice.

use crate::store::{Edge, FALSE, FIRST_TAG, Stop, Store, TRUE, index};

const AND: u32 = FIRST_TAG;
const XOR: u32 = FIRST_TAG + 1;
const RESTRICT: u32 = FIRST_TAG + 2;
const INTERSECTS: u32 = FIRST_TAG + 3;
const COMPOSE: u32 = FIRST_TAG + 4;

/// A substitution as the recursion reads it.
pub(crate) struct Images<'a> {
    /// Stands for the substitution in cache keys.
    pub tag: u32,
    pub by_variable: &'a [Option<Edge>],
    /// Nothing below this level is replaced.
    pub deepest: u32,
}

impl Store {
    /// Passes on the outcome of a second branch, keeping the first one's result if the operation unwinds.
    fn after(&mut self, first: Edge, second: Result<Edge, Stop>) -> Result<Edge, Stop> {
        second.inspect_err(|_| self.partial.push(first))
    }

    fn node_at(&mut self, level: u32, low: Edge, high: Edge) -> Edge {
        self.node(self.variable_at[level as usize], low, high)
    }

    /// One Shannon expansion of a binary operation.
    #[inline(always)]
    fn expand(
        &mut self,
        key @ [f, g, _]: [u32; 3],
        operation: impl Fn(&mut Self, Edge, Edge) -> Result<Edge, Stop>,
    ) -> Result<Edge, Stop> {
        if let Some(result) = self.cached(key) {
            return Ok(result);
        }
        self.enter()?;
        let level = self.level(f).min(self.level(g));
        let ((f0, f1), (g0, g1)) = (self.split(f, level), self.split(g, level));
        let low = operation(self, f0, g0)?;
        let high = operation(self, f1, g1);
        let high = self.after(low, high)?;
        let result = self.node_at(level, low, high);
        Ok(self.leave(key, result))
    }

    pub fn and(&mut self, f: Edge, g: Edge) -> Result<Edge, Stop> {
        let (f, g) = (f.min(g), f.max(g));
        if f == TRUE || f == g {
            Ok(g)
        } else if f == FALSE || f == g ^ 1 {
            Ok(FALSE)
        } else {
            self.expand([f, g, AND], Self::and)
        }
    }

    pub fn or(&mut self, f: Edge, g: Edge) -> Result<Edge, Stop> {
        Ok(self.and(f ^ 1, g ^ 1)? ^ 1)
    }

    pub fn xor(&mut self, f: Edge, g: Edge) -> Result<Edge, Stop> {
        let sign = (f ^ g) & 1;
        let (f, g) = (f.min(g) & !1, f.max(g) & !1);
        if f == g {
            Ok(FALSE ^ sign)
        } else if f == TRUE {
            Ok(g ^ 1 ^ sign)
        } else {
            Ok(self.expand([f, g, XOR], Self::xor)? ^ sign)
        }
    }

    pub fn ite(&mut self, f: Edge, g: Edge, h: Edge) -> Result<Edge, Stop> {
        let (f, g, h) = if f & 1 == 0 { (f, g, h) } else { (f ^ 1, h, g) };
        if f == TRUE || g == h {
            return Ok(g);
        } else if g == TRUE || g == f {
            return self.or(f, h);
        } else if g == FALSE || g == f ^ 1 {
            return self.and(f ^ 1, h);
        } else if h == FALSE || h == f {
            return self.and(f, g);
        } else if h == TRUE || h == f ^ 1 {
            return self.or(f ^ 1, g);
        }
        let sign = g & 1;
        let key @ [f, g, h] = [f, g ^ sign, h ^ sign];
        if let Some(result) = self.cached(key) {
            return Ok(result ^ sign);
        }
        self.enter()?;
        let level = self.level(f).min(self.level(g)).min(self.level(h));
        let ((f0, f1), (g0, g1), (h0, h1)) = (self.split(f, level), self.split(g, level), self.split(h, level));
        let low = self.ite(f0, g0, h0)?;
        let high = self.ite(f1, g1, h1);
        let high = self.after(low, high)?;
        let result = self.node_at(level, low, high);
        Ok(self.leave(key, result) ^ sign)
    }

    /// `TRUE` if `f & g` is satisfiable. Builds no node.
    pub fn intersects(&mut self, f: Edge, g: Edge) -> Result<Edge, Stop> {
        let key @ [f, g, _] = [f.min(g), f.max(g), INTERSECTS];
        if f == FALSE || f == g ^ 1 {
            return Ok(FALSE);
        } else if f == TRUE || f == g {
            return Ok(TRUE);
        } else if let Some(result) = self.cached(key) {
            return Ok(result);
        }
        self.enter()?;
        let level = self.level(f).min(self.level(g));
        let ((f0, f1), (g0, g1)) = (self.split(f, level), self.split(g, level));
        let result = if self.intersects(f0, g0)? == TRUE { TRUE } else { self.intersects(f1, g1)? };
        Ok(self.leave(key, result))
    }

    /// `f & g` with the variables of the positive `cube` quantified existentially.
    pub fn and_exists(&mut self, f: Edge, g: Edge, mut cube: Edge) -> Result<Edge, Stop> {
        let (f, g) = if f == g { (TRUE, g) } else { (f.min(g), f.max(g)) };
        if f == FALSE || f == g ^ 1 {
            return Ok(FALSE);
        } else if g == TRUE {
            return Ok(TRUE);
        }
        let level = self.level(f).min(self.level(g));
        while self.level(cube) < level {
            cube = self.children(cube).1;
        }
        if cube == TRUE {
            return self.and(f, g);
        }
        // The keys of `ite` start with a regular edge, so a complemented one cannot be taken for them.
        let key = [cube ^ 1, f, g];
        if let Some(result) = self.cached(key) {
            return Ok(result);
        }
        self.enter()?;
        let ((f0, f1), (g0, g1)) = (self.split(f, level), self.split(g, level));
        let quantified = self.level(cube) == level;
        let low = self.and_exists(f0, g0, cube)?;
        if quantified && (low == TRUE || low == f1 || low == g1) {
            return Ok(self.leave(key, low));
        }
        let high = self.and_exists(f1, g1, cube);
        let high = self.after(low, high)?;
        let result = if quantified {
            self.or(low, high).inspect_err(|_| self.partial.extend([low, high]))?
        } else {
            self.node_at(level, low, high)
        };
        Ok(self.leave(key, result))
    }

    pub fn restrict(&mut self, f: Edge, care: Edge) -> Result<Edge, Stop> {
        if care <= FALSE || f <= FALSE {
            return Ok(f);
        } else if index(f) == index(care) {
            return Ok(f ^ care);
        }
        let sign = f & 1;
        let key @ [f, ..] = [f ^ sign, care, RESTRICT];
        if let Some(result) = self.cached(key) {
            return Ok(result ^ sign);
        }
        self.enter()?;
        let level = self.level(f).min(self.level(care));
        let ((f0, f1), (c0, c1)) = (self.split(f, level), self.split(care, level));
        let result = if f0 == f1 {
            let either = self.or(c0, c1)?;
            self.restrict(f, either)?
        } else if c0 == FALSE {
            self.restrict(f1, c1)?
        } else if c1 == FALSE {
            self.restrict(f0, c0)?
        } else {
            let (low, high) = (self.restrict(f0, c0)?, self.restrict(f1, c1)?);
            self.node_at(level, low, high)
        };
        Ok(self.leave(key, result) ^ sign)
    }

    pub fn compose(&mut self, f: Edge, images: &Images) -> Result<Edge, Stop> {
        if self.level(f) > images.deepest {
            return Ok(f);
        }
        let sign = f & 1;
        let key = [f ^ sign, images.tag, COMPOSE];
        if let Some(result) = self.cached(key) {
            return Ok(result ^ sign);
        }
        self.enter()?;
        let node = self.nodes[index(f)];
        let image = images.by_variable.get(node.variable as usize).copied().flatten();
        let result = match image.unwrap_or_else(|| self.node(node.variable, FALSE, TRUE)) {
            TRUE => self.compose(node.high, images)?,
            FALSE => self.compose(node.low, images)?,
            image => {
                let low = self.compose(node.low, images)?;
                let high = self.compose(node.high, images);
                let high = self.after(low, high)?;
                self.ite(image, high, low).inspect_err(|_| self.partial.extend([low, high]))?
            }
        };
        Ok(self.leave(key, result) ^ sign)
    }
}
