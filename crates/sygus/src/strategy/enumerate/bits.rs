//! Sets of lanes, or of bits in lanes.

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Bits(Vec<u64>);

impl Bits {
    /// The positions of the non-zero words.
    pub fn of(truths: &[u64]) -> Self {
        let word = |chunk: &[u64]| chunk.iter().enumerate().map(|(at, &truth)| u64::from(truth != 0) << at).sum();
        Self(truths.chunks(64).map(word).collect())
    }

    /// Words of `width` bits, packed.
    pub fn packed(words: impl ExactSizeIterator<Item = u64>, width: u32) -> Self {
        let per_word = (64 / width) as usize;
        let mut packed = vec![0; words.len().div_ceil(per_word)];
        words.enumerate().for_each(|(at, word)| packed[at / per_word] |= word << ((at % per_word) as u32 * width));
        Self(packed)
    }

    pub fn all(length: usize) -> Self {
        Self::of(&vec![1; length])
    }

    pub fn get(&self, at: usize) -> bool {
        self.0[at / 64] >> (at % 64) & 1 == 1
    }

    pub fn members(&self) -> impl Iterator<Item = usize> {
        (0..64 * self.0.len()).filter(|&at| self.get(at))
    }

    pub fn words(&self) -> usize {
        self.0.len()
    }

    pub fn count(&self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|&word| word == 0)
    }

    /// The size of the intersection.
    #[inline]
    pub fn common(&self, other: &Self) -> u32 {
        self.0.iter().zip(&other.0).map(|(a, b)| (a & b).count_ones()).sum()
    }

    pub fn and(&self, other: &Self) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(a, b)| a & b).collect())
    }

    pub fn without(&self, other: &Self) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(a, b)| a & !b).collect())
    }
}
