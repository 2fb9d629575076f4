//! Does the errand in each argument, and stops at the first that fails.

use std::io::{self, Write};
use std::process::{ExitCode, exit};

fn main() -> ExitCode {
    let args: Vec<_> = std::env::args().collect();
    for errand in &args[1..] {
        let said = match errand.split_once(' ') {
            None if errand == "name" => Ok(args[0].clone()),
            None if errand == "cat" => Ok(io::read_to_string(io::stdin()).unwrap()),
            Some(("exit", code)) => exit(code.parse().unwrap()),
            _ => errands::perform(errand),
        };
        match said {
            Ok(text) => print!("{text}"),
            Err(why) => {
                eprint!("{why}");
                return ExitCode::FAILURE;
            }
        }
        io::stdout().flush().unwrap();
    }
    ExitCode::SUCCESS
}
