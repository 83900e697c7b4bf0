//! Latencies, issue constraints and merge obstacles.

use crate::common::parse_program;
use vsmdb::internal::analysis::{
    can_share_line, find_merge_obstacles, find_min_distance, find_min_distance_to_mv,
};
use vsmdb::internal::format::format_merge_obstacle;
use vsmdb::internal::isa::{Direction, Expression, StatementKind, Time, get_ready_time};
use vsmdb::internal::source::SourceText;

fn parse_expression(text: &str) -> Expression {
    parse_program(text).statements()[0].iter_expressions().next().unwrap().clone()
}

#[test]
fn computes_ready_time_from_the_latency_rule() {
    let cases = [
        ("zero $lr0", 12),
        ("zero $t", 12),
        ("zero $nb", 16),
        ("zero $omr1", 8),
        ("l1bmd $lr0 $lb0", 16),
        ("l2bmb $lc0 $lb0", 12),
        ("l2bmi@0 $lb0 $lb0", 16),
        ("l2bm@0 $lb0 $lc0", 20),
    ];
    for (text, expected) in cases {
        let expression = parse_expression(text);
        let mut ready_times = Vec::new();
        expression.visit_accesses(|access| {
            if access.direction == Direction::Write {
                ready_times.push(get_ready_time(&expression.op, &access, Time(5)));
            }
        });
        assert_eq!(ready_times, [Time(expected)], "{text}");
    }
}

#[test]
fn computes_the_minimum_distance_in_steps() {
    let cases = [
        ("zero $lr0v", "linc $lr0v $t", Some(2)),
        ("zero $lr0", "linc $lr0 $t", Some(3)),
        ("zero $lr0/1000", "linc $lr0 $t", Some(2)),
        ("zero $lr0v", "linc $lr8v $t", None),
        ("zero $lr0v $nb", "ladd $lr0v $ln64v $t", Some(3)),
        ("zero $t", "linc $lr0v $lmt", Some(2)),
        ("l2bm@0 $lb0 $lc0", "l2bmb $lc512 $lb0", Some(4)),
        ("zero $omr1", "zero $lr0/$imr1", None),
    ];
    for (writer, reader, expected) in cases {
        let distance = find_min_distance(&parse_expression(writer), &parse_expression(reader));
        assert_eq!(distance.map(|distance| distance.steps), expected, "{writer}; {reader}");
    }
    let program = parse_program("mvp/n64 $lc0@.0 $d0");
    let StatementKind::Mv(mv) = &program.statements()[0].kind else { unreachable!() };
    assert_eq!(find_min_distance_to_mv(&parse_expression("l2bm@0 $lb0 $lc0"), mv).unwrap().steps, 2);
    assert_eq!(find_min_distance_to_mv(&parse_expression("l2bm@0 $lb0 $lc64"), mv), None);
}

#[test]
fn decides_whether_expressions_can_share_a_line() {
    let [alu, mau, second_reader] =
        ["linc $lm0v $lr0v", "dvpassa $lm0v $ls0v", "dvpassa $lm8v $ls0v"].map(parse_expression);
    assert!(can_share_line(&[&alu, &mau]));
    assert!(!can_share_line(&[&alu, &alu]));
    assert!(!can_share_line(&[&alu, &second_reader]));
}

#[test]
fn reports_merge_obstacles() {
    let cases: [(&str, &[&str]); 5] = [
        ("linc $lm0v $lr0v\ndvpassa $lm0v $ls0v", &[]),
        ("linc $lm0v $lr0v\nlinc $ln0v $ls0v", &["a line can have only one ALU opcode"]),
        ("linc $lm0v $nowrite\ndvpassa $aluf $ls0v", &["`$aluf` on line 2 must come after line 1"]),
        (
            "linc $lm0v $lr0v\ndvpassa $lm0v $ls0v\nlinc $lr0v $t",
            &["line 3 would read GRF0 too soon after line 1"],
        ),
        ("zero $lr0\nmvnop", &["line 2 is an MV statement, which stands alone"]),
    ];
    for (text, expected) in cases {
        let source = SourceText::new("test.vsm", text);
        let obstacles = find_merge_obstacles(&source, &parse_program(text), 0);
        let messages: Vec<_> =
            obstacles.iter().map(|obstacle| format_merge_obstacle(&source, obstacle)).collect();
        assert_eq!(messages, expected);
    }
}
