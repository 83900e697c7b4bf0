//! Run-time selection of the vector instruction set that the kernels use.

use std::sync::atomic::{AtomicU8, Ordering};

/// A set of host instructions for which the kernels are compiled. All give bit-identical results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InstructionSet {
    /// The instructions that the build target guarantees, such as SSE2 or NEON.
    Baseline,
    Avx2,
    Avx512,
}

/// The discriminant of the selected `InstructionSet`, or [`UNSELECTED`]. Only a supported set is stored.
static SELECTED: AtomicU8 = AtomicU8::new(UNSELECTED);
const UNSELECTED: u8 = u8::MAX;

impl InstructionSet {
    /// The sets that this processor supports, slowest first.
    pub fn iter_supported() -> impl Iterator<Item = InstructionSet> {
        [Self::Baseline, Self::Avx2, Self::Avx512].into_iter().filter(|set| set.is_supported())
    }

    /// The set in use: the fastest supported one, unless [`select`](Self::select) was called.
    #[inline(always)]
    pub fn get_selected() -> InstructionSet {
        match SELECTED.load(Ordering::Relaxed) {
            0 => Self::Baseline,
            1 => Self::Avx2,
            2 => Self::Avx512,
            _ => Self::select_fastest(),
        }
    }

    /// Makes all threads use this set.
    ///
    /// # Panics
    ///
    /// Panics if the processor does not support `self`.
    pub fn select(self) {
        assert!(self.is_supported(), "this processor does not support {self:?}");
        SELECTED.store(self as u8, Ordering::Relaxed);
    }

    #[cold]
    fn select_fastest() -> InstructionSet {
        let fastest = Self::iter_supported().last().unwrap_or(Self::Baseline);
        fastest.select();
        fastest
    }

    #[cfg(target_arch = "x86_64")]
    fn is_supported(self) -> bool {
        match self {
            Self::Baseline => true,
            Self::Avx2 => {
                is_x86_feature_detected!("avx2")
                    && is_x86_feature_detected!("fma")
                    && is_x86_feature_detected!("bmi1")
                    && is_x86_feature_detected!("bmi2")
            }
            Self::Avx512 => {
                Self::Avx2.is_supported()
                    && is_x86_feature_detected!("avx512f")
                    && is_x86_feature_detected!("avx512bw")
                    && is_x86_feature_detected!("avx512dq")
                    && is_x86_feature_detected!("avx512vl")
            }
        }
    }

    #[cfg(not(target_arch = "x86_64"))]
    fn is_supported(self) -> bool {
        self == Self::Baseline
    }
}

/// Compiles a function once for each [`InstructionSet`], and calls the selected version. Only code that is
/// inlined into the function benefits, so mark larger helpers and closures `#[inline(always)]`.
macro_rules! vectorized {
    (
        $(#[$attribute:meta])*
        $visibility:vis fn $name:ident $(<$($($generic:ident)+: $bound:path),+>)?
        ($($parameter:ident: $type:ty),+ $(,)?) $(-> $result:ty)? $body:block
    ) => {
        $(#[$attribute])*
        #[inline]
        #[expect(non_camel_case_types, reason = "each parameter also names its own type")]
        $visibility fn $name $(<$($($generic)+: $bound),+>)? ($($parameter: $type),+) $(-> $result)? {
            // The arguments are passed separately, not captured, so that the optimizer knows that the
            // references do not alias.
            #[inline(never)]
            fn call_baseline<$($parameter),+, R>(
                $($parameter: $parameter),+, body: impl FnOnce($($parameter),+) -> R
            ) -> R {
                body($($parameter),+)
            }

            #[cfg(target_arch = "x86_64")]
            #[target_feature(enable = "avx2,fma,bmi1,bmi2")]
            fn call_avx2<$($parameter),+, R>(
                $($parameter: $parameter),+, body: impl FnOnce($($parameter),+) -> R
            ) -> R {
                body($($parameter),+)
            }

            #[cfg(target_arch = "x86_64")]
            #[target_feature(enable = "avx2,fma,bmi1,bmi2,avx512f,avx512bw,avx512dq,avx512vl")]
            fn call_avx512<$($parameter),+, R>(
                $($parameter: $parameter),+, body: impl FnOnce($($parameter),+) -> R
            ) -> R {
                body($($parameter),+)
            }

            #[inline(always)]
            fn dispatch<$($parameter),+, R>(
                $($parameter: $parameter),+, body: impl FnOnce($($parameter),+) -> R
            ) -> R {
                use $crate::sim::InstructionSet;
                match InstructionSet::get_selected() {
                    // SAFETY: a set can be selected only if the processor has all its features.
                    #[cfg(target_arch = "x86_64")]
                    InstructionSet::Avx2 => unsafe { call_avx2($($parameter),+, body) },
                    // SAFETY: `Avx512` can be selected only if the processor has all features that it
                    // enables.
                    #[cfg(target_arch = "x86_64")]
                    InstructionSet::Avx512 => unsafe { call_avx512($($parameter),+, body) },
                    _ => call_baseline($($parameter),+, body),
                }
            }

            dispatch($($parameter),+, #[inline(always)] |$($parameter),+| $body)
        }
    };
}
pub(crate) use vectorized;
