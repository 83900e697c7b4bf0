//! Unusual and random key sequences.

use crate::common::Features;
use crate::common::random_session::open_random_session;
use crate::common::screen::Driver;
use fastrand::Rng;

#[test]
fn enter_jumps_to_selected_line_after_watchpoint() {
    let mut driver = Driver::new("nop\nlinc $peid $lr0v", None);
    driver
        .type_command("watch $lr0")
        .press_keys("ck⏎")
        .assert_shows("line 1 · cycle 0")
        .press_keys("c⏎")
        .assert_shows("Why is $lr0");
}

#[test]
fn d_key_suggests_print_for_forwarding_register() {
    Driver::new("linc $lm0 $nowrite", None).press_keys("d").assert_shows(":print $aluf");
}

#[test]
fn random_keys_never_panic_or_emit_control_characters() {
    let keys: Vec<char> =
        "←→→→→sssSScC⏎⏎⌫⇥⇥⇥⎋⇱⇲↑↓↓hjklbwxtT[]{}()!<>mMzuHdnNLGoffaUDJv612233445++--?".chars().collect();
    let commands = [
        "pane 1 $lx0 as half",
        "pane 2 $d536870911n3",
        "pane 3 $omr31",
        "pane 4 $lbi",
        "display $lr0..16 as posit64 名前",
        "rwatch $lm0..4096",
        "d set $lr0 1 l5",
        "undo",
        "why $t[1].lo",
        "uses $mb",
        "history $omr1",
        "tensor $lm0 ((4_PE:1), (2:1, 2_W:1)) as float",
        "board $lr0",
        "board $d7 as float",
        "board transfer",
        "tensor now",
        "screen timeline all",
        "print $aluf as bhalf fields",
        "break 40 if $lr0 > 0.5",
        "clock",
        "find $l",
        "verdict",
        "\x1b[31m",
    ];
    for seed in 0..8 {
        let mut rng = Rng::with_seed(seed);
        let mut driver = match seed {
            0 => Driver::new("", None),
            1 => Driver::new(
                "# 日本語の\x1b[2Jコメント\nnop/4000000000\nlinc $aluf $ln0\nwait i01\nladd\x07 $lr0\n",
                None,
            ),
            2 => Driver::from_example("plus2-wrong"),
            _ => Driver::from_session(
                open_random_session(
                    &mut rng,
                    40,
                    Features { board_positions: false, ..Features::ALL },
                    64 << 20,
                )
                .0
                .session,
            ),
        };
        driver.type_command("goto 30");
        for _ in 0..60 {
            match rng.u32(..20) {
                0 => driver.resize_terminal(rng.u16(1..250), rng.u16(1..70)),
                1 => driver.resize_terminal(rng.u16(80..140), rng.u16(24..40)),
                2 => driver.click_at(rng.u16(..100), rng.u16(..30)),
                3 => driver.press_keys("⎋").type_command(rng.choice(commands).unwrap()),
                _ => driver.press_keys(&rng.choice(&keys).unwrap().to_string()),
            };
            assert!(!driver.render_text().contains(|c: char| c.is_control() && c != '\n'), "seed {seed}");
        }
    }
}
