//! Splits the commands of `--with` and `$EDITOR` into words.

/// Splits `command` at blanks, with the quotes of a POSIX shell. Returns `None` if a quote is left open or
/// there is no word.
///
/// Unlike in a shell, a backslash escapes only a blank or a quote. Any other backslash is kept, so that
/// `C:\Python\python.exe` and `\\server\share` need no doubling.
pub fn split_command(command: &str) -> Option<Vec<String>> {
    let mut escaped = String::with_capacity(command.len());
    let mut open_quote = None;
    let mut characters = command.chars().peekable();
    while let Some(character) = characters.next() {
        escaped.push(character);
        match (character, open_quote) {
            ('\'' | '"', None) => open_quote = Some(character),
            (_, Some(quote)) if character == quote => open_quote = None,
            ('\\', None) => escaped.push(characters.next_if(|next| " \t'\"".contains(*next)).unwrap_or('\\')),
            ('\\', Some('"')) => escaped.push(characters.next_if_eq(&'"').unwrap_or('\\')),
            _ => {}
        }
    }
    shlex::split(&escaped).filter(|words| !words.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_backslashes_of_windows_paths() {
        let cases: [(&str, &[&str]); 5] = [
            (r"C:\Python\python.exe -u", &[r"C:\Python\python.exe", "-u"]),
            (r#""C:\Program Files\vim.exe" -f"#, &[r"C:\Program Files\vim.exe", "-f"]),
            (r"\\server\share\$gen.exe", &[r"\\server\share\$gen.exe"]),
            (r"/opt/my\ tools/gen 'a\b c'", &["/opt/my tools/gen", r"a\b c"]),
            (r#"sh -c "echo \"it's\"""#, &["sh", "-c", "echo \"it's\""]),
        ];
        for (command, expected) in cases {
            assert_eq!(split_command(command).unwrap(), expected, "{command}");
        }
    }

    #[test]
    fn rejects_empty_commands_and_open_quotes() {
        assert_eq!(["", "  ", "python3 'a"].map(split_command), [None, None, None]);
    }
}
