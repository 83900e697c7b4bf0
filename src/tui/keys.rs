//! The key binding table, used by key handling, the hint bar, the help overlay and the manual.

use super::action::Action;
use crate::console::Screen;
use crate::debug::Stride;
use crate::isa::Level;
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use itertools::Itertools;

/// `BINDINGS` represents a Ctrl key by its ASCII control character.
const CTRL_D: KeyCode = KeyCode::Char('\x04');
const CTRL_U: KeyCode = KeyCode::Char('\x15');

pub struct Binding {
    pub keys: &'static [(KeyCode, Action)],
    /// The screens on which this binding overrides the global bindings. Empty for a global binding.
    pub screens: &'static [Screen],
    /// The label in the hint bar. Empty if the binding is not shown there.
    pub hint: &'static str,
    pub help: &'static str,
}

const fn create_binding(
    keys: &'static [(KeyCode, Action)],
    screens: &'static [Screen],
    hint: &'static str,
    help: &'static str,
) -> Binding {
    Binding { keys, screens, hint, help }
}

/// All key bindings. The hint bar shows as many as fit its width, in this order.
#[rustfmt::skip]
pub static BINDINGS: &[Binding] = {
    use Action as A;
    use KeyCode::{BackTab, Backspace, Char, Down, End, Enter, Esc, Home, Left, PageDown, PageUp, Right, Tab, Up};
    use Screen::{Board, Debug, Diff, Tensors, Timeline, Why};
    &[
        create_binding(&[(Left, A::Horizontal(-1)), (Right, A::Horizontal(1))], &[Why], "fold", "Close or open the selected row"),
        create_binding(&[(Enter, A::Enter)], &[Why], "go there", "Go to the cycle and PE of the selected write"),
        create_binding(&[(Backspace, A::Return)], &[Why], "back", "Return to the previous screen"),
        create_binding(&[(Left, A::Horizontal(-1)), (Right, A::Horizontal(1))], &[Tensors], "", "Select the element to the left or right"),
        create_binding(&[(Enter, A::Enter)], &[Tensors], "last write", "Go to the last write of the selected element"),
        create_binding(&[(Char('n'), A::NextMismatch(1)), (Char('N'), A::NextMismatch(-1))], &[Tensors], "wrong", "Select the next or previous wrong element"),
        create_binding(&[(Char('L'), A::LargestError)], &[Tensors], "largest", "Select the element with the largest error"),
        create_binding(&[(Char('m'), A::Mode(1)), (Char('M'), A::Mode(-1))], &[Tensors], "tensor", "Show the next or previous tensor"),
        create_binding(&[(Char('m'), A::Mode(1)), (Char('M'), A::Mode(-1))], &[Board], "color", "Color by value, mask, written, transfer or wrong"),
        create_binding(&[(Char('+'), A::Zoom(1)), (Char('-'), A::Zoom(-1))], &[Timeline, Board, Tensors], "zoom", "Zoom in or out"),
        create_binding(&[(Char('h'), A::Horizontal(-1)), (Char('j'), A::Vertical(1)), (Char('k'), A::Vertical(-1)), (Char('l'), A::Horizontal(1))], &[Board], "focus", "Move the focus left, down, up or right"),
        create_binding(&[(Enter, A::Enter)], &[Board], "why", "Explain the focused PE's value, or go to its output's write"),
        create_binding(&[(Char('D'), A::Run("cause"))], &[Diff], "cause", "Go to the next cause of the difference"),
        create_binding(&[(Char('n'), A::NextMismatch(1)), (Char('N'), A::NextMismatch(-1))], &[Diff], "change", "Select the next or previous changed line"),
        create_binding(&[(Up, A::Vertical(-1)), (Down, A::Vertical(1))], &[Timeline, Diff], "select", "Select a row"),
        create_binding(&[(Enter, A::Enter)], &[Timeline, Diff], "go there", "Go to the selected row; at the cursor, to the Debug screen"),
        create_binding(&[(Left, A::Backward(Stride::Cycle)), (Right, A::Forward(Stride::Cycle))], &[], "cycle", "Move one cycle backward or forward"),
        create_binding(&[(Char('s'), A::Forward(Stride::Step)), (Char('S'), A::Backward(Stride::Step))], &[], "step", "Move one step forward or backward"),
        create_binding(&[(Char('c'), A::Run("continue")), (Char('C'), A::Run("rcontinue"))], &[], "continue", "Run to the next or previous breakpoint"),
        create_binding(&[(Enter, A::Enter)], &[Debug], "why", "Explain the selected value, or go to the selected line"),
        create_binding(&[(Char('b'), A::ToggleBreak)], &[], "break", "Set or delete a breakpoint on the selected line"),
        create_binding(&[(Char('w'), A::ToggleWatch)], &[], "watch", "Set or delete a watchpoint on the selected value"),
        create_binding(&[(Char('x'), A::Run("mismatch"))], &[], "wrong", "Go to the write of the next wrong output"),
        create_binding(&[(Char('D'), A::Run("cause"))], &[], "suspect", "Go to the next line that may have broken the program"),
        create_binding(&[(Char('t'), A::NextType(1)), (Char('T'), A::NextType(-1))], &[Debug, Board, Why], "type", "Show values in the next or previous type"),
        create_binding(&[(Char('['), A::Focus(Level::Pe, -1)), (Char(']'), A::Focus(Level::Pe, 1))], &[], "PE", "Focus the previous or next PE"),
        create_binding(&[(Char('!'), A::Run("hazard"))], &[], "hazard", "Go to the next hazard"),
        create_binding(&[(Char(' '), A::Play)], &[], "play", "Play or pause"),
        create_binding(&[(Tab, A::NextPane(1)), (BackTab, A::NextPane(-1))], &[Debug], "", "Select the next or previous pane"),
        create_binding(&[(Char('{'), A::Focus(Level::Mab, -1)), (Char('}'), A::Focus(Level::Mab, 1))], &[], "", "Focus the previous or next MAB"),
        create_binding(&[(Char('('), A::Focus(Level::L1b, -1)), (Char(')'), A::Focus(Level::L1b, 1))], &[], "", "Focus the previous or next L1B"),
        create_binding(&[(Char('<'), A::Speed(-1)), (Char('>'), A::Speed(1))], &[], "", "Halve or double the playback speed"),
        create_binding(&[(Home, A::Run("goto start")), (End, A::Run("goto end"))], &[], "", "Go to the start or the end of the run"),
        create_binding(&[(Char('g'), A::Prompt("goto "))], &[], "", "Go to a line or a time"),
        create_binding(&[(Backspace, A::Return)], &[], "", "Return from the last jump"),
        create_binding(&[(Up, A::Vertical(-1)), (Down, A::Vertical(1)), (Char('k'), A::Vertical(-1)), (Char('j'), A::Vertical(1))], &[], "", "Move the selection up or down"),
        create_binding(&[(Char('h'), A::Horizontal(-1)), (Char('l'), A::Horizontal(1))], &[], "", "Move the selection left or right; in the source, by operand"),
        create_binding(&[(PageUp, A::Page(-1)), (PageDown, A::Page(1))], &[], "", "Move the selection a page up or down"),
        create_binding(&[(CTRL_U, A::HalfPage(-1)), (CTRL_D, A::HalfPage(1))], &[], "", "Move the selection half a page up or down"),
        create_binding(&[(Char('G'), A::Vertical(i32::MAX))], &[], "", "Select the last line or row"),
        create_binding(&[(Char('m'), A::Mode(1)), (Char('M'), A::Mode(-1))], &[Debug], "", "Show another memory in the selected memory pane"),
        create_binding(&[(Char('z'), A::Maximize)], &[Debug], "", "Maximize or restore the selected pane"),
        create_binding(&[(Char('o'), A::ToggleGenerator)], &[Debug], "", "Show or hide the generator beside its output"),
        create_binding(&[(Char('u'), A::Uses)], &[], "", "List the reads of the selected value"),
        create_binding(&[(Char('H'), A::History)], &[], "", "Plot the selected location over time"),
        create_binding(&[(Char('d'), A::Dump)], &[], "", "Put a `d get` of the selected value in the prompt"),
        create_binding(&[(Char('f'), A::PreviewFix)], &[], "", "Preview the next fix of the displayed problem"),
        create_binding(&[(Char('J'), A::PreviewMerge)], &[], "", "Preview the merge of the selected line with the next"),
        create_binding(&[(Char('v'), A::ListMoves)], &[Debug], "", "Mark the lines to which the selected expression can move"),
        create_binding(&[(Char('O'), A::Run("optimize"))], &[], "optimize", "Preview the optimized program"),
        create_binding(&[(Char('a'), A::Apply)], &[], "", "Apply the previewed change to the file"),
        create_binding(&[(Char('U'), A::Run("undo"))], &[], "", "Undo the last applied change or what-if"),
        create_binding(&[(Char('e'), A::Run("edit"))], &[], "", "Open the program in $EDITOR"),
        create_binding(&[(Char('/'), A::Search), (Char('n'), A::SearchAgain(1)), (Char('N'), A::SearchAgain(-1))], &[], "", "Search the source; select the next or previous match"),
        create_binding(&[(Char('1'), A::Screen(Debug)), (Char('2'), A::Screen(Timeline)), (Char('3'), A::Screen(Board)), (Char('4'), A::Screen(Tensors)), (Char('5'), A::Screen(Why)), (Char('6'), A::Screen(Diff))], &[], "", "Show the Debug, Timeline, Board, Tensors, Why or Diff screen"),
        create_binding(&[(Esc, A::Escape)], &[], "", "Interrupt a command, close a popup, or reset the selection"),
        create_binding(&[(Char(':'), A::Prompt(""))], &[], "command", "Type a command"),
        create_binding(&[(Char('?'), A::Help)], &[], "help", "Show this help"),
        create_binding(&[(Char('q'), A::Quit)], &[], "quit", "Quit"),
    ]
};

impl Binding {
    /// The names of the keys, as in `← →` or `s S`.
    pub fn format_keys(&self) -> String {
        self.keys.iter().map(|&(code, _)| format_key(code)).join(" ")
    }

    /// Whether this binding applies on `screen` and no other binding overrides its first key.
    pub fn is_active_on(&self, screen: Screen) -> bool {
        find_binding(self.keys[0].0, screen).is_some_and(|(binding, _)| std::ptr::eq(binding, self))
    }
}

fn format_key(code: KeyCode) -> String {
    let name = match code {
        CTRL_D => "Ctrl-D",
        CTRL_U => "Ctrl-U",
        KeyCode::Left => "←",
        KeyCode::Right => "→",
        KeyCode::Up => "↑",
        KeyCode::Down => "↓",
        KeyCode::Enter => "Enter",
        KeyCode::Backspace => "Backspace",
        KeyCode::BackTab => "Shift-Tab",
        KeyCode::PageUp => "PgUp",
        KeyCode::PageDown => "PgDn",
        other => return other.to_string(),
    };
    name.to_owned()
}

fn find_binding(code: KeyCode, screen: Screen) -> Option<(&'static Binding, Action)> {
    let screen_bindings = BINDINGS.iter().filter(|binding| binding.screens.contains(&screen));
    let global_bindings = BINDINGS.iter().filter(|binding| binding.screens.is_empty());
    screen_bindings.chain(global_bindings).find_map(|binding| {
        let &(_, action) = binding.keys.iter().find(|&&(key, _)| key == code)?;
        Some((binding, action))
    })
}

pub fn find_action(key: KeyEvent, screen: Screen) -> Option<Action> {
    let has_control = key.modifiers.contains(KeyModifiers::CONTROL);
    let has_alt = key.modifiers.contains(KeyModifiers::ALT);
    let code = match (key.code, has_control, has_alt) {
        (KeyCode::Char('d'), true, false) => CTRL_D,
        (KeyCode::Char('u'), true, false) => CTRL_U,
        // AltGr, which some layouts need for brackets, arrives as Ctrl and Alt together.
        _ if has_control != has_alt => return None,
        // On many keyboards `+` needs Shift, and `=` is the same key without it.
        (KeyCode::Char('='), ..) => KeyCode::Char('+'),
        (code, ..) => code,
    };
    find_binding(code, screen).map(|(_, action)| action)
}
