//! The identifiers of all rules. `docs/rules.md` describes each.

use std::fmt;
use std::ops::Deref;
use strum::{EnumCount, EnumString, IntoStaticStr, VariantArray};

/// The rule that a [`Diagnostic`](super::Diagnostic) reports.
///
/// It prints as, compares with and dereferences to its documented name:
///
/// ```
/// let (_, errors) = vsmdb::assemble(&vsmdb::SourceText::new("example", "zero $lr1"));
/// assert!(errors[0].rule == "pe-alignment" && errors[0].rule.starts_with("pe-"));
/// ```
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    EnumCount,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[strum(serialize_all = "kebab-case", const_into_str)]
#[non_exhaustive]
pub enum RuleId {
    // Latencies between a write and a read [SDM 3.6.3].
    GrfRace,
    TRace,
    LmPort,
    L1bmPortPe,
    PeToL1bmRead,
    L2DownToPe,
    MulticastToPe,
    MulticastToL1bmRead,
    L2DownToL1bmRead,
    L2bmPort,
    L2bmWriteToMv,

    // Expressions that cannot share a line [SDM 3.6.4].
    IssueGroup,
    IssueNop,
    WaitAlone,
    MvAlone,
    IssueL1bmEmit,
    IssueMauThree,
    IssueMauPrecision,
    IssueMauPortB,
    IssueMatrixSide,
    IssueOneWriter,
    DuplicateOutput,
    NowriteAlone,
    IssueOneReadRegion,
    IssueLmReadWrite,
    IssueImmLm0,
    IssueOneFlush,
    IssueOneMask,

    // Forwarding and turnaround registers.
    IdleForwarding,
    LbfNoProducer,
    TurnaroundNoSource,
    TurnaroundLayout,
    TurnaroundWordLength,
    TurnaroundShift,

    // Grammar and operand limits, which the parser reports.
    Syntax,
    NonstandardSyntax,
    UnknownOpcode,
    ImmediateRange,
    PeAlignment,
    PeAddressRange,
    MadpeRange,
    OmrRange,
    MaskEntryRange,
    MaskWordLength,
    AluFirstInputOnly,
    WaitTag,
    MatrixAddressRange,
    MabRange,
    L1bmAlignment,
    L1bmAddressRange,
    L2bmAlignment,
    L2bmAddressRange,
    L1bSet,
    MvSize,
    MvMode,
    MvAddressRange,
    MvAlignment,
    DebugRange,
    NotAProgram,
    Limit,
    Directive,

    // Forms that the manual forbids, or on which the emulator aborts.
    PdmAlignment,
    L1bmpRow,
    MulticastWrap,
    MatrixAlignment,
    MwriteLength,
    ReductionLength,
    AluRoundPrecision,
    MvEmpty,
    WaitDoubleTag,
    UnprintableGet,
    EmptyProgram,

    // Legal code that is probably unintended.
    WaitWithoutMv,
    UseBeforeWait,
    NeedlessNop,
    RepeatedImmediate,
    MissingStride,
    TypeMismatch,
    UnusedResult,
    DeadStore,
    NoOutput,

    // Reported by a run, not by `check`.
    Stall,
    Abort,
}

impl RuleId {
    /// The documented name, such as `grf-race`.
    pub const fn as_str(self) -> &'static str {
        self.into_str()
    }

    /// Whether the diagnostic's primary span is an expression or a destination that has no effect.
    pub const fn is_dead_code(self) -> bool {
        matches!(self, RuleId::UnusedResult | RuleId::DeadStore | RuleId::NoOutput)
    }
}

impl fmt::Display for RuleId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}

impl Deref for RuleId {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl PartialEq<&str> for RuleId {
    fn eq(&self, name: &&str) -> bool {
        self.as_str() == *name
    }
}

impl PartialEq<RuleId> for &str {
    fn eq(&self, rule: &RuleId) -> bool {
        *self == rule.as_str()
    }
}

impl PartialEq<String> for RuleId {
    fn eq(&self, name: &String) -> bool {
        self.as_str() == name
    }
}

impl serde::Serialize for RuleId {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}
