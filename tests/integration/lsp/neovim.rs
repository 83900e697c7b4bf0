//! The server with a real client, configured by the lines in the manual.

use crate::common::process::create_directory_with;
use std::path::Path;
use std::process::Command;

#[test]
#[ignore = "needs Neovim 0.11 or later as `nvim` on the PATH"]
fn neovim_uses_every_feature_with_the_documented_configuration() {
    let page = include_str!("../../../docs/editors.md");
    let configuration = page.split("```lua\n").nth(1).and_then(|rest| rest.split("```").next()).unwrap();
    let solution: String = (0..5)
        .map(|index| format!("linc $lm{0}v $lr0v # 加算 𠮷\nlinc   $lr0v $ln{0}v\n", 8 * index))
        .collect();
    let directory = create_directory_with(&[
        ("init.lua", configuration),
        ("session.lua", include_str!("neovim_session.lua")),
        ("testcase.vsm", include_str!("../../../testcases/plus2.vsm")),
        ("answer.vsm", &solution),
    ]);
    let binary_directory = Path::new(env!("CARGO_BIN_EXE_vsmdb")).parent().unwrap().to_owned();
    let inherited_path = std::env::var_os("PATH").unwrap();
    let path =
        std::env::join_paths([binary_directory].into_iter().chain(std::env::split_paths(&inherited_path)))
            .unwrap();
    let output = Command::new("nvim")
        .args(["--headless", "-n", "-i", "NONE", "-u", "init.lua", "-l", "session.lua"])
        .current_dir(&directory)
        .env("PATH", path)
        .env("XDG_STATE_HOME", directory.path())
        .output()
        .unwrap();
    let messages = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && messages.contains("session complete"), "{messages}");
}
