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

#[test]
fn a_board_to_print_has_a_title_and_no_solution() {
    let svg =
        draw(&["--no-route", "--title", "Tom & <Ann>", "--squares", "30"], "3 -> 22, 17 -> 4");
    assert!(svg.contains(">Tom &amp; &lt;Ann&gt;</text>") && svg.contains(r#"class="snake""#));
    assert!(svg.contains(">START</text>") && !svg.contains("paint-order"));
    assert!(!svg.contains(r#"class="route""#) && !svg.contains("Shortest"));
}

#[test]
fn visits_shade_the_squares_and_have_a_legend() {
    let fills = |svg: &str, start: &str| {
        let rects = svg.lines().filter(|line| line.starts_with(start));
        Vec::from_iter(rects.map(|line| line.split("fill=").nth(1).unwrap()[1..8].to_owned()))
    };
    // With a one-sided die, each square on the way is stood on once.
    let svg = draw(&["--visits", "--die-sides=1", "--squares=5"], "2 4");
    let (squares, legend) = (fills(&svg, "<rect x="), fills(&svg, r#"<rect class="legend""#));
    assert_eq!(squares, [0, 0, 0, 5, 5].map(|shade| legend[shade].clone()));
    let trapped = run(&["draw", "--visits", "--no-route", "--dice=2", "--squares=9"], "[]");
    assert!(trapped.code == 1 && trapped.stderr.contains("never end"), "{trapped:?}");
}

#[test]
fn snakes_that_cross_differ_in_colour() {
    // Ten snakes, all through the middle of the board.
    let snakes =
        String::from_iter((0..10).map(|column| format!("{} {}\n", 100 - column, 10 - column)));
    let svg = draw(&["--squares=100"], &snakes);
    let colours =
        svg.lines().filter(|line| line.contains("<polygon")).map(|line| line.split("fill=").nth(1));
    assert_eq!(std::collections::HashSet::<_>::from_iter(colours).len(), 10);
}

#[test]
fn it_writes_neither_over_its_input_nor_under_another_formats_name() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
    std::fs::write(path("board"), EXAMPLE).unwrap();
    for (name, text) in
        [("./board", "is the input"), ("a.png", "is SVG"), ("a.JPG", "is SVG"), ("a.pdf", "is SVG")]
    {
        let output = run(&["draw", &path("board"), "-o", &path(name)], "");
        assert!(output.code == 2 && output.stderr.contains(text), "{output:?}");
    }
    assert_eq!(std::fs::read_to_string(path("board")).unwrap(), EXAMPLE);
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}
