//! Identifies the official tools that `judge.py` calls: the assembler and the emulator.

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Tool {
    #[value(name = Tool::Assembler.get_name())]
    Assembler,
    #[value(name = Tool::Emulator.get_name())]
    Emulator,
}

impl Tool {
    pub const fn get_name(self) -> &'static str {
        match self {
            Tool::Assembler => "assemble3",
            Tool::Emulator => "gpfn3_package_main",
        }
    }
}
