//! Which tests are built.

/// Declares options that go to cargo as they are, each as `field "--name" (clap's settings)`.
macro_rules! forwarded {
    (
        flags { $($(#[$flag_doc:meta])* $flag:ident $flag_name:literal ($($flag_more:tt)*);)* }
        values { $($(#[$doc:meta])* $value:ident $name:literal ($($more:tt)*);)* }
    ) => {
        /// Cargo's options.
        #[derive(clap::Args)]
        #[command(next_help_heading = "Cargo options")]
        pub struct Selection {
            $($(#[$doc])* #[arg(long = $name, $($more)*)] $value: Vec<String>,)*
            $($(#[$flag_doc])* #[arg(long = $flag_name, $($flag_more)*)] $flag: bool,)*
        }

        impl Selection {
            /// The options, as they were given.
            fn given(&self) -> Vec<String> {
                let mut options = Vec::new();
                $(options.extend(self.$value.iter().map(|it| format!("--{}={it}", $name)));)*
                $(options.extend(self.$flag.then(|| format!("--{}", $flag_name)));)*
                options
            }
        }
    };
}

forwarded! {
    flags {
        /// Test every package of the workspace
        workspace "workspace" ();
        /// Activate all features
        all_features "all-features" ();
        /// Do not activate the `default` feature
        no_default_features "no-default-features" ();
        /// Test the library
        lib "lib" ();
        /// Test all binaries
        bins "bins" ();
        /// Test all examples
        examples "examples" ();
        /// Test all targets that have `test = true` (the default)
        tests "tests" ();
        /// Test all bench targets
        benches "benches" ();
        /// Test all targets
        all_targets "all-targets" ();
        /// Build with the release profile
        release "release" (short = 'r');
        /// Require that Cargo.lock stays as it is
        locked "locked" ();
        /// Do not use the network
        offline "offline" ();
        /// Both --locked and --offline
        frozen "frozen" ();
    }
    values {
        /// Test this package
        package "package" (short = 'p', value_name = "SPEC");
        /// Leave this package out
        exclude "exclude" (value_name = "SPEC");
        /// Activate these features
        features "features" (short = 'F');
        /// Test this binary
        bin "bin" (value_name = "NAME");
        /// Test this example
        example "example" (value_name = "NAME");
        /// Test this integration test
        test "test" (value_name = "NAME");
        /// Test this bench target
        bench "bench" (value_name = "NAME");
        /// Build with this profile
        profile "profile" (value_name = "NAME");
        /// Build for this target
        target "target" (value_name = "TRIPLE");
        /// Build in this folder
        target_dir "target-dir" (value_name = "DIRECTORY");
        /// The path to Cargo.toml
        manifest_path "manifest-path" (value_name = "PATH");
        /// Override a value of cargo's configuration
        config "config" (value_name = "KEY=VALUE");
    }
}

impl Selection {
    /// The options for `cargo test`. They name targets, which leaves doctests out.
    pub fn for_test(&self) -> Vec<String> {
        let named = [&self.bin, &self.example, &self.test, &self.bench];
        let groups = [self.bins, self.examples, self.tests, self.benches];
        let has_target = named.iter().any(|names| !names.is_empty()) || groups.contains(&true);
        let mut options = self.given();
        if !(has_target || self.lib || self.all_targets) {
            options.push("--tests".into());
        }
        options
    }

    /// The options that say which workspace is meant.
    pub fn for_workspace(&self) -> impl Iterator<Item = String> {
        let paths = self.manifest_path.iter();
        paths.map(|path| format!("--manifest-path={path}"))
    }
}
