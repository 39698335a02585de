//! Gives a history of versioned writes to todc-utils' Wing-Gong-Lowe checker.
//!
//! Each line of the file is `register start end outcome version value new-value`: an operation that
//! counted on the register having that version and value. Every register starts at version 0 with
//! value 0. Prints the registers that have no linearization, and exits with 1 if there is one.

use std::collections::BTreeMap;
use std::error::Error;
use std::process::ExitCode;

use todc_utils::linearizability::history::{Action, History};
use todc_utils::linearizability::WGLChecker;
use todc_utils::specifications::Specification;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Outcome {
    Written,
    BadVersion,
    /// The connection was lost: the write may take effect at any later time, or never.
    Unknown,
    /// A read after a sync, once the faults are over.
    Found,
}

#[derive(Clone, Copy, Debug, Default, Eq, Hash, PartialEq)]
struct Register {
    version: i64,
    value: i64,
}

#[derive(Clone, Debug)]
struct Operation {
    start: i64,
    end: i64,
    outcome: Outcome,
    expected: Register,
    new_value: i64,
}

impl Specification for Register {
    type State = Register;
    type Operation = Operation;

    fn init() -> Register {
        Register::default()
    }

    fn apply(op: &Operation, state: &Register) -> (bool, Register) {
        let written = Register {
            version: state.version + 1,
            value: op.new_value,
        };
        // Comparing the value too catches a lost write whose version another write has reused.
        let as_expected = *state == op.expected;
        match op.outcome {
            Outcome::Written => (as_expected, written),
            Outcome::BadVersion => (state.version != op.expected.version, *state),
            Outcome::Unknown => (true, if as_expected { written } else { *state }),
            Outcome::Found => (as_expected, *state),
        }
    }
}

fn parse(line: &str) -> Result<(&str, Operation), Box<dyn Error>> {
    let fields: Vec<&str> = line.split(' ').collect();
    let [register, start, end, outcome, version, value, new_value] = fields[..] else {
        return Err(format!("not seven fields: {line}").into());
    };
    let outcome = match outcome {
        "WRITTEN" => Outcome::Written,
        "BAD_VERSION" => Outcome::BadVersion,
        "UNKNOWN" => Outcome::Unknown,
        "FOUND" => Outcome::Found,
        _ => return Err(format!("no such outcome: {line}").into()),
    };
    let operation = Operation {
        start: start.parse()?,
        end: if outcome == Outcome::Unknown {
            i64::MAX
        } else {
            end.parse()?
        },
        outcome,
        expected: Register {
            version: version.parse()?,
            value: value.parse()?,
        },
        new_value: new_value.parse()?,
    };
    Ok((register, operation))
}

/// Each operation is a process of its own, since a client goes on after an unknown outcome.
fn is_linearizable(operations: &[Operation]) -> bool {
    let mut events = Vec::new();
    for (process, op) in operations.iter().enumerate() {
        events.push((op.start, process, Action::Call(op.clone())));
        events.push((op.end, process, Action::Response(op.clone())));
    }
    events.sort_by_key(|(time, _, action)| (*time, matches!(action, Action::Response(_))));
    let actions = events
        .into_iter()
        .map(|(_, process, action)| (process, action));
    WGLChecker::<Register>::is_linearizable(History::from_actions(actions.collect()))
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let file = std::env::args_os()
        .nth(1)
        .ok_or("usage: history-checker FILE")?;
    let text = std::fs::read_to_string(file)?;
    let mut registers: BTreeMap<&str, Vec<Operation>> = BTreeMap::new();
    for line in text.lines() {
        let (register, operation) = parse(line)?;
        registers.entry(register).or_default().push(operation);
    }
    let mut verdict = ExitCode::SUCCESS;
    for (register, operations) in &registers {
        if !is_linearizable(operations) {
            println!("register {register} is not linearizable");
            verdict = ExitCode::FAILURE;
        }
    }
    Ok(verdict)
}
