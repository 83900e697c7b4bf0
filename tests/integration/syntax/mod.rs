mod formatter;
mod parser;
mod printer;
