//! The steps that a function goes through: the passes, and what lies around them.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Step {
    /// Reading all but the function bodies.
    Header,
    #[default]
    Read,
    /// Putting a function away between the optimiser's phases, and taking it up again.
    Resume,
    /// A row of the table of passes.
    Pass(usize),
    Verify,
    Encode,
    Write,
}

impl Step {
    pub fn index(self) -> usize {
        match self {
            Self::Header => 0,
            Self::Read => 1,
            Self::Resume => 2,
            Self::Verify => 3,
            Self::Encode => 4,
            Self::Write => 5,
            Self::Pass(at) => 6 + at,
        }
    }
}

/// A set of steps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Steps(u128);

impl Steps {
    pub const ALL: Self = Self(u128::MAX);

    #[inline]
    pub fn has(self, step: Step) -> bool {
        self.0 >> step.index() & 1 != 0
    }
}

impl FromIterator<Step> for Steps {
    fn from_iter<I: IntoIterator<Item = Step>>(steps: I) -> Self {
        Self(steps.into_iter().fold(0, |set, step| set | 1 << step.index()))
    }
}
