mod bounds;
mod dataflow;
mod profile;
mod schedule;
