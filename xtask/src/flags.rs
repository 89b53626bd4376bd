//! The command line of `cargo xtask`.

xflags::xflags! {
    /// armlet's development tasks. Each first installs the Debian packages that are missing.
    cmd xtask {
        /// Only install those packages.
        cmd setup {}

        /// Run the tests.
        cmd test {
            /// Only those with one of these words in their name.
            repeated filter: String
        }
    }
}
