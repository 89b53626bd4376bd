//! How a family of cores runs instructions, as far as their order can help it.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pipeline {
    /// Two instructions a cycle, in order: Cortex-A7, A8, A53, R52 and M7. Its order harms no other core.
    #[default]
    DualIssue,
    /// One at a time, with short latencies.
    Simple,
    /// The core finds an order itself.
    OutOfOrder,
}

/// The cycles from the start of an instruction until another can use its result.
#[derive(Clone, Copy)]
pub struct Latencies {
    pub issue_width: u32,
    pub load: u32,
    pub multiply: u32,
    pub float: u32,
    pub divide: u32,
    /// Added for an operand that is needed early: for an address, a shift or a product.
    pub early_operand: u32,
}

impl Pipeline {
    pub fn of(cpu: Option<&String>) -> Self {
        const OUT_OF_ORDER: [&str; 10] = [
            "cortex-a9",
            "cortex-a12",
            "cortex-a15",
            "cortex-a17",
            "cortex-a57",
            "cortex-x",
            "neoverse",
            "exynos",
            "krait",
            "kryo",
        ];
        match cpu.map_or("", String::as_str) {
            "cortex-a7" | "cortex-m7" | "cortex-m85" => Self::DualIssue,
            name if name.starts_with("cortex-a7") => Self::OutOfOrder,
            name if OUT_OF_ORDER.iter().any(|start| name.starts_with(start)) => Self::OutOfOrder,
            name if name.starts_with("cortex-m") => Self::Simple,
            _ => Self::DualIssue,
        }
    }

    /// Round figures for each family. `None` for one that gains nothing by them.
    pub fn latencies(self) -> Option<Latencies> {
        match self {
            Self::DualIssue => Some(Latencies {
                issue_width: 2,
                load: 3,
                multiply: 3,
                float: 5,
                divide: 14,
                early_operand: 1,
            }),
            Self::Simple => Some(Latencies {
                issue_width: 1,
                load: 2,
                multiply: 1,
                float: 2,
                divide: 14,
                early_operand: 0,
            }),
            Self::OutOfOrder => None,
        }
    }
}
