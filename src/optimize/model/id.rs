//! Typed indices into the tables of a [`Model`](super::Model).

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// The index of a step within a model. Signed, because distances and trial positions can be negative.
pub type Line = i32;

pub trait Id: Copy {
    fn from_index(index: usize) -> Self;
    fn index(self) -> usize;
}

macro_rules! define_ids {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);

        impl Id for $name {
            fn from_index(index: usize) -> $name {
                $name(index as u32)
            }

            fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

define_ids!(OperationId, ReadId, RouteId, StoreId);

/// A vector that is indexed by one id type.
#[derive(Clone, Debug)]
pub struct IdTable<I, T> {
    items: Vec<T>,
    id_type: PhantomData<I>,
}

impl<I: Id, T> IdTable<I, T> {
    pub fn push(&mut self, item: T) -> I {
        self.items.push(item);
        I::from_index(self.items.len() - 1)
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }

    pub fn iter_ids(&self) -> impl DoubleEndedIterator<Item = I> + use<I, T> {
        (0..self.items.len()).map(I::from_index)
    }

    pub fn iter(&self) -> impl Iterator<Item = (I, &T)> {
        self.iter_ids().zip(&self.items)
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.items.iter_mut()
    }

    /// Returns a table that maps each id to `convert` of its item.
    pub fn map<U>(&self, convert: impl FnMut(&T) -> U) -> IdTable<I, U> {
        IdTable { items: self.items.iter().map(convert).collect(), id_type: PhantomData }
    }
}

impl<I, T> Default for IdTable<I, T> {
    fn default() -> Self {
        IdTable { items: Vec::new(), id_type: PhantomData }
    }
}

impl<I: Id, T> Index<I> for IdTable<I, T> {
    type Output = T;

    fn index(&self, id: I) -> &T {
        &self.items[id.index()]
    }
}

impl<I: Id, T> IndexMut<I> for IdTable<I, T> {
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.items[id.index()]
    }
}
