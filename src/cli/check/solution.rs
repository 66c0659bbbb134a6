//! Makes a program of a LeetCode solution, with an adapter that is built into the binary.

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::Path;
use std::time::Duration;

use encoding_rs_io::DecodeReaderBytes;

use super::crash::Listing;
use super::program::{self, Ending, Program};
use crate::{cli::Error, server::read_file};

const COMPILE_TIMEOUT: Duration = Duration::from_secs(120);
/// What LeetCode imports. It goes on the solution's first line, which keeps the lines' numbers.
const JAVA_IMPORTS: &str = "import java.io.*; import java.math.*; import java.util.*; \
    import java.util.concurrent.*; import java.util.function.*; import java.util.stream.*; import leetcode.*; ";

struct Language {
    extensions: &'static [&'static str],
    /// The name that the solution is given, and how its text is prepared.
    solution: (&'static str, fn(String) -> String),
    adapter: &'static [(&'static str, &'static str)],
    /// In both commands, a leading `@` stands for the folder of the files.
    compile: &'static [&'static str],
    run: &'static [&'static str],
}

const LANGUAGES: [Language; 4] = [
    Language {
        extensions: &["py"],
        solution: ("solution.py", |text| text),
        adapter: &[("adapter.py", include_str!("adapters/adapter.py"))],
        compile: &[],
        run: &["python3", "@adapter.py", "@solution.py"],
    },
    Language {
        extensions: &["cpp", "cc", "cxx", "c++"],
        solution: ("solution.cpp", |text| text),
        adapter: &[("adapter.cpp", include_str!("adapters/adapter.cpp"))],
        compile: &[
            "c++",
            // This is C++23, by the name that older compilers know too.
            "-std=c++2b",
            "-O2",
            "-g1",
            "-fsanitize=address,undefined",
            "-fno-sanitize-recover=all",
            // Some kernels would load it where AddressSanitizer keeps its own memory.
            "-no-pie",
            // LeetCode too refuses a function that can end without returning its value.
            "-Werror=return-type",
            "-Wfatal-errors",
            "@adapter.cpp",
            "-o",
            "@solver",
        ],
        run: &["@solver"],
    },
    Language {
        extensions: &["java"],
        solution: ("Solution.java", prepare_java),
        adapter: &[
            ("Adapter.java", include_str!("adapters/Adapter.java")),
            ("Pair.java", include_str!("adapters/Pair.java")),
        ],
        compile: &[
            "javac",
            "-encoding",
            "UTF-8",
            "-Xmaxerrs",
            "3",
            "-d",
            "@",
            "@Adapter.java",
            "@Pair.java",
            "@Solution.java",
        ],
        run: &["java", "-Xss64m", "-XX:TieredStopAtLevel=1", "-cp", "@", "LaddersAdapter"],
    },
    Language {
        extensions: &["js", "cjs"],
        solution: ("solution.js", |text| text),
        adapter: &[("adapter.cjs", include_str!("adapters/adapter.cjs"))],
        compile: &[],
        run: &["node", "@adapter.cjs", "@solution.js"],
    },
];

fn prepare_java(text: String) -> String {
    let lines = text.lines().map(|line| match line.trim_start().strip_prefix("package ") {
        Some(name) => name.split_once(';').map_or(line, |(_, rest)| rest),
        None => line,
    });
    JAVA_IMPORTS.to_owned() + &Vec::from_iter(lines).join("\n").replace("javafx.util.", "leetcode.")
}

/// Builds the program in `folder`, and starts it once with no boards to see that it loads.
pub(super) async fn build(path: &Path, folder: &Path, timeout: Duration) -> Result<Program, Error> {
    let (name, bytes, mut text) = (path.display(), read_file(path)?, String::new());
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let language = LANGUAGES.iter().find(|language| language.extensions.contains(&&*extension));
    let Language { solution: (file, prepare), adapter, compile, run, .. } = language.ok_or_else(|| {
        Error::Usage(format!("{name} is not a .py, .cpp, .java or .js file; for another language, use `ladders check -- COMMAND`"))
    })?;
    DecodeReaderBytes::new(&bytes[..])
        .read_to_string(&mut text)
        .map_err(Error::cannot(format!("read {name}")))?;
    for (file, text) in adapter.iter().copied().chain([(*file, &*prepare(text.clone()))]) {
        std::fs::write(folder.join(file), text)
            .map_err(Error::cannot("write to a temporary folder"))?;
    }
    let [compile, run] = [compile, run].map(|words| {
        let resolve = |word: &&str| {
            word.strip_prefix('@').map_or(word.into(), |file| folder.join(file).into())
        };
        Vec::<OsString>::from_iter(words.iter().map(resolve))
    });
    let listing = Listing {
        name: name.to_string(),
        copy: file,
        folder: folder.join("").display().to_string(),
        text,
    };
    for (command, timeout, failure) in
        [(&compile, COMPILE_TIMEOUT, "does not compile"), (&run, timeout, "does not load")]
    {
        let Some(tool) = command.first().map(|tool| tool.display()) else { continue };
        let ran = program::run(command, "", timeout).await.map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => {
                Error::Usage(format!("{name} needs {tool}, which is not on the path; install it"))
            }
            _ => Error::cannot(format!("run {tool}"))(error),
        })?;
        let cause = match ran.ending {
            ending if ending.is_clean() => continue,
            Ending::TimedOut => format!("it was still running after {timeout:?}"),
            _ if command == &run
                && let Some(lines) = listing.explain(&ran.complaints) =>
            {
                lines.join("\n")
            }
            _ => listing.with_users_name(&ran.complaints),
        };
        return Err(Error::Usage(format!("{name} {failure}:\n{}", cause.trim_end())));
    }
    Ok(Program { command: run, listing: Some(listing) })
}
