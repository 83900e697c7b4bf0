//! The routes of MV statements.

use vsmdb::internal::isa::{CHUNK_LONG_WORDS, ChunkRoute, Direction, StatementKind};
use vsmdb::internal::source::SourceText;
use vsmdb::internal::syntax::parse_source_text;

#[test]
fn routes_near_an_address_include_every_route_that_reaches_it() {
    let program = parse_source_text(&SourceText::new(
        "routes.vsm",
        "mvp/n1024 $d64 $lc128@.0\nmvp/n512 $lc32512@0.0 $p0@0\nmvd/n512 $p0@0 $lc64\nmvd/n512 $lc0 $p512@1\n\
             mvb/n1024 $d0 $lc0\nmvb4/n512 $d0 $lc0\nmvrffadd/n1024 $lc0 $d128\nmvr4ffadd/n512 $lc0 $d0",
    ))
    .program;
    for statement in program.statements() {
        let StatementKind::Mv(mv) = &statement.kind else { panic!("line {} is no MV", statement.line) };
        for direction in [Direction::Read, Direction::Write] {
            for address in (0..5000u32).step_by(61) {
                let reaches_address = |route: &ChunkRoute| {
                    let chunks = if direction == Direction::Read {
                        &route.from[..]
                    } else {
                        std::slice::from_ref(&route.to)
                    };
                    chunks.iter().any(|chunk| address.wrapping_sub(chunk.first.index) < CHUNK_LONG_WORDS)
                };
                let near = mv.iter_routes_near(mv.get_endpoint(direction), address..address + 1, |_| 0);
                let expected = mv.iter_routes(|_| 0).filter(reaches_address);
                assert!(
                    near.filter(reaches_address).eq(expected),
                    "line {}, address {address}",
                    statement.line
                );
            }
        }
    }
}
