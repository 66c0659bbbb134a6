//! Picks out of a crash's report what the user needs: the error, and the line of theirs that it came from.

/// How a report starts: in our adapters, in Java, in Node, in the two sanitizers, and in C++ itself.
const ERROR_MARKS: [&str; 7] = [
    "Uncaught ",
    "Exception in thread ",
    "FATAL ERROR: ",
    "AddressSanitizer: ",
    "runtime error: ",
    "terminate called ",
    "Assertion ",
];

/// A solution's text.
pub(super) struct Listing {
    /// What the user calls it.
    pub(super) name: String,
    /// What the report calls it.
    pub(super) copy: &'static str,
    /// The path of the copy, up to its name.
    pub(super) folder: String,
    pub(super) text: String,
}

impl Listing {
    pub(super) fn with_users_name(&self, report: &str) -> String {
        report.replace(&self.folder, "").replace(self.copy, &self.name)
    }

    /// `None` if `report` names no error. Every language lists the innermost call first.
    pub(super) fn explain(&self, report: &str) -> Option<Vec<String>> {
        let start = ERROR_MARKS.iter().filter_map(|mark| report.find(mark)).min()?;
        let mut lines = report[start..].lines();
        let error = lines.next()?;
        // The addresses differ on every run, and say nothing to the user.
        let error = error.split(" on address ").next()?.split(" (pc 0x").next()?;
        let reason = lines.next().map(str::trim).filter(|line| line.starts_with("what():"));
        let number = report[start..].split(self.copy).skip(1).find_map(|after| {
            let digits = after.strip_prefix(':')?.split(|next: char| !next.is_ascii_digit()).next();
            digits?.parse::<usize>().ok()
        });
        let place = number.and_then(|number| {
            let line = self.text.lines().nth(number.checked_sub(1)?)?;
            Some(format!("{}:{number}: {}", self.name, line.trim()))
        });
        Some(
            [self.with_users_name(error)]
                .into_iter()
                .chain(reason.map(Into::into))
                .chain(place)
                .collect(),
        )
    }
}
