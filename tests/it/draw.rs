//! `ladders draw`.

use crate::support::boards::EXAMPLE;
use crate::support::process::run;

fn draw(flags: &[&str], input: &str) -> String {
    let output = run(&[&["draw"], flags].concat(), input);
    assert!(output.code == 0 && !output.stdout.contains("NaN"), "{output:?}");
    output.stdout
}

#[test]
fn a_picture_has_every_square_jump_and_move() {
    let svg = draw(&[], EXAMPLE);
    assert!((1..=36).all(|square| svg.contains(&format!(">{square}</text>"))));
    assert_eq!(
        [svg.matches(r#"class="ladder""#).count(), svg.matches(r#"class="snake""#).count()],
        [2, 1]
    );
    assert!(svg.contains("Shortest game: 4 moves"));

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("board.svg");
    assert_eq!(
        draw(
            &["-o", path.to_str().unwrap()],
            &EXAMPLE.replace("],[", "\n").replace(['[', ']'], "")
        ),
        ""
    );
    assert_eq!(std::fs::read_to_string(path).unwrap(), svg);
}

#[test]
fn a_track_is_laid_out_near_square_and_played_by_the_rules() {
    let track =
        r#"{"track":{"squares":50,"jumps":[{"source":1,"target":20},{"source":20,"target":50}]}}"#;
    let svg = draw(&["--start-off-board", "--chain-jumps"], track);
    assert!(
        svg.contains(r#"viewBox="0 0 512 486""#) && svg.contains("1 move, rolling 1<"),
        "8 columns and 7 rows"
    );
    assert_eq!(svg.matches(r#"class="ladder""#).count(), 2);
    assert!(draw(&[], "[[-1,1]]").contains("cannot be reached"));
    assert!(draw(&[], "[[-1]]").contains("0 moves"));
}

#[test]
fn an_id_stays_text() {
    let svg = draw(&[], r#"{"id":"</title><script>&\u0000","matrix":[[-1]]}"#);
    assert!(svg.contains("<title>&lt;/title&gt;&lt;script&gt;&amp;\u{fffd}</title>"));
}

#[test]
fn what_cannot_be_drawn_is_refused() {
    for (input, code, text) in [
        (r#"{"track":{"squares":2501}}"#, 1, "is 2501; the limit is 2500"),
        (&format!("{:?}", [[-1; 101]]), 1, "is 101; the limit is 100"),
        ("[[0]]", 1, "<stdin>:1: row 1, column 1"),
        ("", 2, "no board"),
    ] {
        let output = run(&["draw"], input);
        assert!(
            output.code == code && output.stdout.is_empty() && output.stderr.contains(text),
            "{output:?}"
        );
    }
}
