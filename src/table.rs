//! Dense ids, the flat vectors that they index, and runs within shared pools.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Index, IndexMut, Range};

/// A `u32` newtype that indexes a [`Table`].
pub trait Id: Copy {
    fn new(index: usize) -> Self;
    fn index(self) -> usize;
}

/// Declares an [`Id`], which prints as its prefix and number.
macro_rules! id {
    ($(#[$doc:meta])* $name:ident, $prefix:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub(crate) u32);

        impl $name {
            /// No entry, where an `Option` would cost space.
            #[allow(dead_code)]
            pub(crate) const NONE: Self = Self(u32::MAX);
        }

        impl $crate::table::Id for $name {
            #[inline(always)]
            fn new(index: usize) -> Self {
                Self(index as u32)
            }

            #[inline(always)]
            fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(out, "{}{}", $prefix, self.0)
            }
        }
    };
}
pub(crate) use id;

/// A vector indexed by one kind of id.
#[derive(Clone, Debug)]
pub struct Table<K, V>(Vec<V>, PhantomData<K>);

impl<K, V> Default for Table<K, V> {
    fn default() -> Self {
        Self(Vec::new(), PhantomData)
    }
}

impl<K: Id, V> Table<K, V> {
    #[inline]
    pub fn add(&mut self, entry: V) -> K {
        let id = self.next_id();
        self.0.push(entry);
        id
    }

    #[inline]
    pub fn next_id(&self) -> K {
        K::new(self.0.len())
    }

    #[inline]
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = K> + ExactSizeIterator + use<K, V> {
        (0..self.0.len()).map(K::new)
    }

    /// Makes this `len` copies of `entry`, keeping the buffer.
    #[inline]
    pub fn reset(&mut self, len: usize, entry: V)
    where
        V: Clone,
    {
        self.0.clear();
        self.0.resize(len, entry);
    }
}

impl<K, V> Deref for Table<K, V> {
    type Target = Vec<V>;

    #[inline(always)]
    fn deref(&self) -> &Vec<V> {
        &self.0
    }
}

impl<K, V> DerefMut for Table<K, V> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Vec<V> {
        &mut self.0
    }
}

impl<K: Id, V> Index<K> for Table<K, V> {
    type Output = V;

    #[inline(always)]
    #[cfg_attr(debug_assertions, track_caller)]
    fn index(&self, id: K) -> &V {
        &self.0[id.index()]
    }
}

impl<K: Id, V> IndexMut<K> for Table<K, V> {
    #[inline(always)]
    #[cfg_attr(debug_assertions, track_caller)]
    fn index_mut(&mut self, id: K) -> &mut V {
        &mut self.0[id.index()]
    }
}

/// Consecutive entries of a [`Pool`].
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Run<T> {
    start: u32,
    end: u32,
    entries: PhantomData<T>,
}

impl<T> Clone for Run<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Run<T> {}

impl<T> Default for Run<T> {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl<T> Run<T> {
    pub const EMPTY: Self = Self { start: 0, end: 0, entries: PhantomData };

    #[inline(always)]
    pub fn new(range: Range<usize>) -> Self {
        Self { start: range.start as u32, end: range.end as u32, entries: PhantomData }
    }

    /// The positions in the pool, for walking the run while the pool grows.
    #[inline(always)]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        (self.end - self.start) as usize
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}

/// Many short lists in one vector.
#[derive(Clone, Debug)]
pub struct Pool<T>(Vec<T>);

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Pool<T> {
    #[inline]
    pub fn add(&mut self, entries: impl IntoIterator<Item = T>) -> Run<T> {
        let start = self.0.len();
        self.0.extend(entries);
        self.since(start)
    }

    /// To edit the copy in place is quicker than to push an edited one: a processor stalls when it
    /// loads whole what it has just stored in pieces.
    #[inline(always)]
    pub fn push_to_edit(&mut self, entry: &T) -> &mut T
    where
        T: Copy,
    {
        let at = self.0.len();
        self.0.extend_from_slice(std::slice::from_ref(entry));
        &mut self.0[at]
    }

    /// Adds a copy of `run`.
    pub fn duplicate(&mut self, run: Run<T>) -> Run<T>
    where
        T: Clone,
    {
        let start = self.0.len();
        self.0.extend_from_within(run.range());
        self.since(start)
    }

    /// All that was pushed since the pool's length was `start`.
    #[inline]
    pub fn since(&self, start: usize) -> Run<T> {
        Run::new(start..self.0.len())
    }
}

impl<T> Deref for Pool<T> {
    type Target = Vec<T>;

    #[inline(always)]
    fn deref(&self) -> &Vec<T> {
        &self.0
    }
}

impl<T> DerefMut for Pool<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Vec<T> {
        &mut self.0
    }
}

impl<T> Index<Run<T>> for Pool<T> {
    type Output = [T];

    #[inline(always)]
    #[cfg_attr(debug_assertions, track_caller)]
    fn index(&self, run: Run<T>) -> &[T] {
        &self.0[run.range()]
    }
}

impl<T> IndexMut<Run<T>> for Pool<T> {
    #[inline(always)]
    #[cfg_attr(debug_assertions, track_caller)]
    fn index_mut(&mut self, run: Run<T>) -> &mut [T] {
        &mut self.0[run.range()]
    }
}

impl<T> Index<usize> for Pool<T> {
    type Output = T;

    #[inline(always)]
    #[cfg_attr(debug_assertions, track_caller)]
    fn index(&self, at: usize) -> &T {
        &self.0[at]
    }
}

impl<T> IndexMut<usize> for Pool<T> {
    #[inline(always)]
    #[cfg_attr(debug_assertions, track_caller)]
    fn index_mut(&mut self, at: usize) -> &mut T {
        &mut self.0[at]
    }
}

/// A list for each id, all made at once by a counting sort.
pub struct Groups<K, V> {
    /// Where each list starts in `values`, and then where the last one ends.
    starts: Vec<u32>,
    values: Vec<V>,
    key: PhantomData<K>,
}

impl<K: Id, V: Copy> Groups<K, V> {
    /// The values of one id keep their order.
    pub fn new(id_count: usize, pairs: &[(K, V)]) -> Self {
        let mut starts = vec![0; id_count + 1];
        pairs.iter().for_each(|(id, _)| starts[id.index()] += 1);
        let mut end = 0;
        for count in &mut starts {
            end += *count;
            *count = end;
        }
        let mut values: Vec<V> = pairs.iter().map(|pair| pair.1).collect();
        for &(id, value) in pairs.iter().rev() {
            starts[id.index()] -= 1;
            values[starts[id.index()] as usize] = value;
        }
        Self { starts, values, key: PhantomData }
    }
}

impl<K, V> Default for Groups<K, V> {
    fn default() -> Self {
        Self { starts: Vec::new(), values: Vec::new(), key: PhantomData }
    }
}

impl<K: Id, V> Index<K> for Groups<K, V> {
    type Output = [V];

    #[inline]
    fn index(&self, id: K) -> &[V] {
        &self.values[self.starts[id.index()] as usize..self.starts[id.index() + 1] as usize]
    }
}

/// A list that takes or leaves each entry without a branch, which a host would often mispredict.
#[derive(Clone, Debug)]
pub struct Sieve<T> {
    /// The entries, and then spare room.
    places: Vec<T>,
    len: usize,
}

impl<T> Default for Sieve<T> {
    fn default() -> Self {
        Self { places: Vec::new(), len: 0 }
    }
}

impl<T: Copy> Sieve<T> {
    #[inline(always)]
    pub fn push_if(&mut self, is_taken: bool, entry: T) {
        match self.places.get_mut(self.len) {
            Some(place) => *place = entry,
            None => self.grow(entry),
        }
        self.len += usize::from(is_taken);
    }

    #[cold]
    fn grow(&mut self, entry: T) {
        self.places.resize(self.len + self.len / 4 + 32, entry);
    }

    #[inline]
    pub fn clear(&mut self) {
        self.len = 0;
    }
}

impl<T> Deref for Sieve<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.places[..self.len]
    }
}

impl<T> DerefMut for Sieve<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.places[..self.len]
    }
}

/// A place in some list, with a priority. It is one word, since those sort far sooner than tuples.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ranked(u64);

impl Ranked {
    /// The heaviest sorts first, and of equals the earliest. `weight` is not negative.
    #[inline]
    pub fn by_weight(weight: f32, index: usize) -> Self {
        Self(u64::from(!weight.to_bits()) << 32 | index as u64)
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0 as u32 as usize
    }
}

/// Declares a set of named bits.
macro_rules! bit_set {
    (
        $(#[$doc:meta])* $name:ident($word:ty);
        $($(#[$bit_doc:meta])* $bit:ident = $position:literal,)*
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub struct $name($word);

        #[allow(dead_code)]
        impl $name {
            pub const NONE: Self = Self(0);
            $($(#[$bit_doc])* pub const $bit: Self = Self(1 << $position);)*

            /// Whether all of `bits` are set.
            #[inline(always)]
            pub const fn has(self, bits: Self) -> bool {
                self.0 & bits.0 == bits.0
            }

            #[inline(always)]
            pub const fn has_any(self, bits: Self) -> bool {
                self.0 & bits.0 != 0
            }

            #[inline(always)]
            pub const fn with(self, bits: Self) -> Self {
                Self(self.0 | bits.0)
            }

            #[inline(always)]
            pub const fn without(self, bits: Self) -> Self {
                Self(self.0 & !bits.0)
            }

            #[inline(always)]
            pub const fn common(self, bits: Self) -> Self {
                Self(self.0 & bits.0)
            }

            /// These bits, or none.
            #[inline(always)]
            pub const fn when(self, wanted: bool) -> Self {
                if wanted { self } else { Self::NONE }
            }
        }

        impl std::ops::BitOr for $name {
            type Output = Self;

            #[inline(always)]
            fn bitor(self, bits: Self) -> Self {
                self.with(bits)
            }
        }

        impl std::ops::BitOrAssign for $name {
            #[inline(always)]
            fn bitor_assign(&mut self, bits: Self) {
                self.0 |= bits.0;
            }
        }
    };
}
pub(crate) use bit_set;
