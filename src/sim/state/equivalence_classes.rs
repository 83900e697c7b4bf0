//! Equivalence classes of eight sibling units. Units with equal state share one value and are computed once.

use rayon::prelude::{IntoParallelRefMutIterator, ParallelIterator};

const UNIT_COUNT: usize = 8;

/// A bit set of the eight sibling units.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UnitSet(pub u8);

impl UnitSet {
    pub const ALL: UnitSet = UnitSet(u8::MAX);

    #[inline]
    pub fn from_predicate(is_member: impl Fn(usize) -> bool) -> UnitSet {
        UnitSet((0..UNIT_COUNT).fold(0, |bits, unit| bits | u8::from(is_member(unit)) << unit))
    }

    pub fn contains(self, unit: usize) -> bool {
        self.0 >> unit & 1 == 1
    }

    /// Returns the lowest unit index in the set, which is the representative of an equivalence class.
    pub fn first(self) -> usize {
        self.0.trailing_zeros() as usize
    }

    pub fn iter(self) -> impl Iterator<Item = usize> {
        (0..UNIT_COUNT).filter(move |&unit| self.contains(unit))
    }
}

/// A partition of the units by state. A class is split before an operation that can make its members differ.
/// Classes are never merged.
#[derive(Clone)]
pub struct EquivalenceClasses<T> {
    classes: Vec<Class<T>>,
    /// For each unit, the index of its class.
    class_indices: [u8; UNIT_COUNT],
}

#[derive(Clone)]
struct Class<T> {
    members: UnitSet,
    value: T,
}

impl<T: Default> Default for EquivalenceClasses<T> {
    fn default() -> Self {
        let classes = vec![Class { members: UnitSet::ALL, value: T::default() }];
        EquivalenceClasses { classes, class_indices: [0; UNIT_COUNT] }
    }
}

impl<T: Clone> EquivalenceClasses<T> {
    #[inline]
    pub fn get(&self, unit: usize) -> &T {
        &self.get_class(unit).value
    }

    /// The lowest unit that shares its value with `unit`.
    pub fn get_representative(&self, unit: usize) -> usize {
        self.get_class(unit).members.first()
    }

    /// Yields (member units, shared value) for each equivalence class.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (UnitSet, &T)> {
        self.classes.iter().map(|class| (class.members, &class.value))
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (UnitSet, &mut T)> {
        self.classes.iter_mut().map(|class| (class.members, &mut class.value))
    }

    /// Splits the classes so that no class mixes `selected` and other units, and yields the selected values.
    pub fn select_mut(&mut self, selected: UnitSet) -> impl Iterator<Item = &mut T> {
        for index in 0..self.classes.len() {
            self.split_class(index, selected);
        }
        self.iter_mut().filter(move |(members, _)| members.0 & selected.0 != 0).map(|(_, value)| value)
    }

    /// Splits the partition into one equivalence class per unit.
    pub fn split_all(&mut self) {
        self.split_by_key(|unit| unit);
    }

    /// Splits the classes so that all members of a class have the same `get_key(unit)`.
    #[inline]
    pub fn split_by_key<K: PartialEq>(&mut self, get_key: impl Fn(usize) -> K) {
        let mut index = 0;
        while index < self.classes.len() && self.classes.len() < UNIT_COUNT {
            let members = self.classes[index].members;
            let (first, first_key) = (members.first(), get_key(members.first()));
            let equal_units = UnitSet::from_predicate(|unit| {
                unit == first || members.contains(unit) && get_key(unit) == first_key
            });
            self.split_class(index, equal_units);
            index += 1;
        }
    }

    /// Calls `action` for each class. Returns the minimum error, so that the result is independent of thread
    /// scheduling.
    pub fn try_for_each<E: Ord + Send>(
        &mut self,
        is_parallel: bool,
        action: impl Fn(UnitSet, &mut T) -> Result<(), E> + Sync,
    ) -> Result<(), E>
    where
        T: Send,
    {
        let find_error = |class: &mut Class<T>| action(class.members, &mut class.value).err();
        let error = if is_parallel && self.classes.len() > 1 {
            self.classes.par_iter_mut().filter_map(find_error).min()
        } else {
            self.classes.iter_mut().filter_map(find_error).min()
        };
        error.map_or(Ok(()), Err)
    }

    #[inline]
    fn get_class(&self, unit: usize) -> &Class<T> {
        &self.classes[usize::from(self.class_indices[unit])]
    }

    /// Moves the members of class `index` that are not in `retained` to a new class, unless either class
    /// would be empty.
    #[inline]
    fn split_class(&mut self, index: usize, retained: UnitSet) {
        let class = &mut self.classes[index];
        let moved = UnitSet(class.members.0 & !retained.0);
        if moved.0 == 0 || moved == class.members {
            return;
        }
        class.members.0 &= retained.0;
        let value = class.value.clone();
        for unit in moved.iter() {
            self.class_indices[unit] = self.classes.len() as u8;
        }
        self.classes.push(Class { members: moved, value });
    }
}
